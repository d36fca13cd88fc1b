/* cause: none. The commas and line ends of a CSV text are counted 32 bytes at a time, with no jump on the data. */
/* flags: -O3 -march=native -g */
#include "../support.h"

#include <immintrin.h>

enum { BYTES = 96 << 10 };

struct shape {
    uint64_t fields, records;
};

static inline int matches(__m256i block, char wanted) {
    return __builtin_popcount(_mm256_movemask_epi8(_mm256_cmpeq_epi8(block, _mm256_set1_epi8(wanted))));
}

NOINLINE static struct shape inspect(const char *text, size_t size) {
    struct shape shape = {0, 0};
    for (size_t at = 0; at < size; at += 32) {
        const __m256i block = _mm256_load_si256((const __m256i *)(text + at));
        shape.fields += matches(block, ',');
        shape.records += matches(block, '\n');
    }
    shape.fields += shape.records;
    return shape;
}

int main(void) {
    static _Alignas(64) char text[BYTES];
    for (int at = 0, serial = 1; at < BYTES - 64; serial++)
        at += sprintf(text + at, "%d,ACME,%d\n", serial, (int)random_below(1 << (4 + serial % 20)));
    uint64_t total = 0;
    const int rounds = 320000;
    for (int round = 0; round < rounds; round++) {
        touch(text);
        const struct shape shape = inspect(text, BYTES);
        total += shape.fields + shape.records;
    }
    print_result(total);
}
