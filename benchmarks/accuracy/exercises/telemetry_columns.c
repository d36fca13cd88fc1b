/* cause: store-throughput. Rows are split into 40 columns with non-temporal stores, more streams than the core can
 * combine, so lines leave partly written; fixed, each column gets a whole line at a time. */
#include "../support.h"
#include <emmintrin.h>

enum { COLUMNS = 40, ROWS = 1 << 16, PITCH = ROWS + 4, BATCH = 16, ROUNDS = 20 };

typedef __m128i reading;

NOINLINE static void write_by_row(reading *columns, const reading (*batch)[COLUMNS]) {
    for (int row = 0; row < BATCH; row++)
        for (int column = 0; column < COLUMNS; column++)
            _mm_stream_si128(&columns[column * PITCH + row], batch[row][column]); /* HERE */
}

NOINLINE static void write_by_column(reading *columns, const reading (*batch)[COLUMNS]) {
    for (int column = 0; column < COLUMNS; column++)
        for (int row = 0; row < BATCH; row++) _mm_stream_si128(&columns[column * PITCH + row], batch[row][column]);
}

int main(int argc, char **argv) {
    reading *columns = allocate_pages(COLUMNS * PITCH * sizeof *columns, MADV_HUGEPAGE);
    static reading batch[BATCH][COLUMNS];
    for (int row = 0; row < BATCH; row++)
        for (int column = 0; column < COLUMNS; column++) batch[row][column] = _mm_set1_epi32(random_below(5000));
    const bool fixed = wants_fix(argc, argv);
    for (int round = 0; round < ROUNDS; round++)
        for (int row = 0; row < ROWS; row += BATCH) {
            batch[0][0] = _mm_set1_epi32(row + round);
            (fixed ? write_by_column : write_by_row)(columns + row, batch);
        }
    _mm_sfence();
    uint64_t total = 0;
    for (int i = 0; i < COLUMNS * PITCH; i += 97) total += _mm_cvtsi128_si32(columns[i]);
    print_result(total);
}
