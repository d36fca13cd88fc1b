/* Targets that notice a page being touched for them. */
#include "target.h"

#include <fcntl.h>
#include <linux/userfaultfd.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>

enum { PAGES = 4096, USED_PAGES = 16 };

/* Each pass ends at a mark that is there only while the pass runs. A replay reads memory later than it took the
   registers, so it may miss the mark and run on. */
static void walk_start_of(volatile char *region) {
    const size_t used = USED_PAGES * getpagesize();
    uint64_t sum = 0;
    for (size_t pass = 0; pass < 100000; pass++) {
        const size_t mark = pass * 7919 * 64 % used;
        region[mark] = 0;
        for (size_t at = 0; region[at]; at += 64) sum++;
        region[mark] = 1;
    }
    printf("%d steps\n", (int)sum);
}

static int resident_past_start(char *region) {
    static unsigned char resident[PAGES];
    int count = 0;
    REQUIRE(mincore(region, (size_t)PAGES * getpagesize(), resident) == 0);
    for (int i = USED_PAGES; i < PAGES; i++) count += resident[i] & 1;
    return count;
}

static char *map_sparse(int flags) {
    char *region = mmap(NULL, (size_t)PAGES * getpagesize(), PROT_READ | PROT_WRITE, flags | MAP_ANONYMOUS, -1, 0);
    REQUIRE(region != MAP_FAILED);
    madvise(region, (size_t)PAGES * getpagesize(), MADV_NOHUGEPAGE);
    return memset(region, 1, USED_PAGES * getpagesize());
}

void sparse_memory(void) {
    char *shared = map_sparse(MAP_SHARED), *private = map_sparse(MAP_PRIVATE);
    walk_start_of(shared);
    walk_start_of(private);
    printf("touched: %d shared, %d private\n", resident_past_start(shared), resident_past_start(private));
}

/* Nobody serves the faults, so a reader from outside would hang, and leave a message. */
void unserved_faults(void) {
    char *region = map_sparse(MAP_PRIVATE);
    int faults = syscall(SYS_userfaultfd, O_NONBLOCK);
    struct uffdio_register range = {
        {(uintptr_t)region, (size_t)PAGES * getpagesize()}, UFFDIO_REGISTER_MODE_MISSING, 0};
    if (faults >= 0)
        REQUIRE(ioctl(faults, UFFDIO_API, &(struct uffdio_api){.api = UFFD_API}) == 0 &&
                ioctl(faults, UFFDIO_REGISTER, &range) == 0);
    walk_start_of(region);
    printf("%d faults, %d pages touched\n", read(faults, &(struct uffd_msg){0}, sizeof(struct uffd_msg)) > 0,
           resident_past_start(region));
}
