/* cause: split-access. Each eight-byte store starts four bytes before the end of a cache line; fixed, it starts at the
 * beginning of one. */
#include "../support.h"

enum { LINE = 64, STAMPS = 200 };

int main(int argc, char **argv) {
    const size_t offset = configured(wants_fix(argc, argv) ? 0 : 60);
    unsigned char *sheet = aligned_alloc(LINE, (STAMPS + 1) * LINE);
    if (!sheet) return 1;
    unsigned char *first = sheet + offset;

    uint64_t total = 0;
    for (int trial = 0; trial < 600; trial++) {
        for (uint64_t serial = 0; serial < 10000; serial++) {
            for (size_t i = 0; i < STAMPS; i++) memcpy(first + i * LINE, &serial, sizeof serial); /* HERE */
            touch(sheet);
        }
        uint64_t stamp;
        memcpy(&stamp, first + trial % STAMPS * LINE, sizeof stamp);
        total += stamp;
    }
    print_result(total);
    free(sheet);
    return 0;
}
