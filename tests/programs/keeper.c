/* Two threads work for a while with the letters SECRETKY in a register and on their stacks. */
#include <pthread.h>
#include <stdint.h>
#include <time.h>

static void *keep(void *unused) {
    uint64_t key = 0x594b544552434553;
    volatile uint64_t copy = key;
    while (clock() < CLOCKS_PER_SEC / 4)
        for (int i = 0; i < 1000000; i++) __asm__ volatile("" : "+r"(key));
    return copy ? unused : NULL;
}

int main(void) {
    pthread_t other;
    pthread_create(&other, NULL, keep, NULL);
    keep(NULL);
    return pthread_join(other, NULL);
}
