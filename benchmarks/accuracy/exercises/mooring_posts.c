/* cause: cache-conflict. Twelve addresses 4 KiB apart compete for the eight ways of one L1 set; fixed, they are a line
 * further apart. */
#include "../support.h"

enum { POSTS = 12 };

int main(int argc, char **argv) {
    const size_t gap = (wants_fix(argc, argv) ? 4096 + 64 : 4096) / sizeof(uint64_t);
    uint64_t *quay = calloc(POSTS * gap, sizeof *quay);
    if (!quay) return 1;

    for (int day = 0; day < 150; day++) {
        for (uint64_t wave = 0; wave < 100000; wave++) {
            for (size_t post = 0; post < POSTS; post++) {
                quay[post * gap] += wave; /* HERE */
            }
            touch(quay);
        }
    }

    uint64_t strain = 0;
    for (size_t post = 0; post < POSTS; post++) strain += quay[post * gap];
    print_result(strain);
    free(quay);
    return 0;
}
