/* Uses up its user's allowance of memory for perf rings, prints a line, and holds it until its input closes. */
#include <linux/perf_event.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

int main(void) {
    struct perf_event_attr attr = {
        .type = PERF_TYPE_SOFTWARE, .size = sizeof attr, .config = PERF_COUNT_SW_DUMMY, .exclude_kernel = 1};
    for (size_t pages = 4096; pages;) {
        int event = syscall(SYS_perf_event_open, &attr, 0, -1, -1, 0L);
        if (mmap(NULL, (pages + 1) * getpagesize(), PROT_READ, MAP_SHARED, event, 0) == MAP_FAILED) pages /= 2;
        close(event);
    }
    puts("held");
    fflush(stdout);
    return getchar() != EOF;
}
