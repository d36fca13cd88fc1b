/* Does nothing but touch fresh pages. */
#include <sys/mman.h>

enum { BYTES = 64 << 20, PAGE_BYTES = 4096, ROUNDS = 3 };

int main(void) {
    for (int round = 0; round < ROUNDS; round++) {
        char *pages = mmap(0, BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        if (pages == MAP_FAILED) return 1;
        madvise(pages, BYTES, MADV_NOHUGEPAGE);
        for (int at = 0; at < BYTES; at += PAGE_BYTES) pages[at] = 1;
    }
    return 0;
}
