/* cause: load-imbalance. Each of two threads takes half of the jobs, but the later jobs are far longer. The fix deals
   them out in turn. The healthy form takes halves too, of jobs that are all alike. */
#include "example.h"

#include <stdatomic.h>

enum { JOBS = 1000, THREADS = 2 };

static atomic_int started;
static _Atomic uint64_t total;

SEPARATE static uint64_t run_job(uint64_t job, uint64_t steps) {
    for (uint64_t step = 0; step < steps; step++) job = scramble(job + step);
    return job;
}

SEPARATE static void *work(void *argument) {
    const Form form = *(Form *)argument;
    const uint64_t self = started++, share = JOBS / THREADS;
    for (uint64_t i = 0; i < share; i++) {
        const uint64_t job = form == FIXED ? i * THREADS + self : self * share + i;
        total += run_job(job, form == HEALTHY ? 350000 : job * job * 3 / 4); /* HERE */
    }
    return NULL;
}

int main(int argc, char **argv) {
    Form form = form_of(argc, argv);
    run_together(work, work, &form);
    return print_result(total);
}
