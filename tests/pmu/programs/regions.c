/* Each of two threads marks an inner region of 10 x 2,000,000 instructions, inside an outer one with 10,000,000 more.
 */
#include "cpuwhy.h"

#include <pthread.h>
#include <stdint.h>

static void run_instructions(uint64_t count) {
    __asm__ volatile("1: subs %0, %0, #2\n b.ne 1b" : "+r"(count) : : "cc", "memory");
}

static void *work(void *result) {
    cpuwhy_region_begin("outer");
    for (int i = 0; i < 10; i++) {
        cpuwhy_region_begin("inner");
        run_instructions(2000000);
        cpuwhy_region_end("inner");
        run_instructions(1000000);
    }
    cpuwhy_region_end("outer");
    run_instructions(10000000);
    return result;
}

int main(void) {
    pthread_t other;
    if (pthread_create(&other, NULL, work, NULL) != 0) return 1;
    work(NULL);
    return pthread_join(other, NULL);
}
