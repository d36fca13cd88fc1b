/* Does a known amount of countable work: counted PAGES CALLS. Then a child does it all again. */
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

void probed_function(void);

__attribute__((noinline)) void probed_function(void) {
    __asm__ volatile("nop");
}

static void work(long pages, long calls) {
    const long page = sysconf(_SC_PAGESIZE);
    volatile char *memory = mmap(NULL, (pages + 1) * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    madvise((void *)memory, (pages + 1) * page, MADV_NOHUGEPAGE);
    for (long i = 0; i < pages; i++) memory[i * page] = 1;
    for (long i = 0; i < calls; i++) probed_function();
}

int main(int argc, char **argv) {
    if (argc < 3) return 2;
    const long pages = strtol(argv[1], NULL, 10), calls = strtol(argv[2], NULL, 10);
    work(pages, calls);
    const pid_t child = fork();
    if (child == 0) work(pages, calls);
    return child < 0 || (child > 0 && wait(NULL) != child);
}
