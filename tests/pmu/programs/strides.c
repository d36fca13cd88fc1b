/* strides KIND: steps through memory, in a loop that holds something a replay must get past. Built with signed return
 * addresses. */
#include <err.h>
#include <stdint.h>
#include <string.h>

#define SEPARATE __attribute__((noinline))

enum { INSTRUCTIONS = 250000000, STEPS = 64, STRIDE = 4096, SHORT_STRIDE = 192 };

static _Alignas(64) char memory[STEPS * STRIDE];
static __thread volatile long own_stride = SHORT_STRIDE;

SEPARATE static void plain(void) {
    for (int i = 0; i < STEPS; i++) ((volatile char *)memory)[i * STRIDE] = 1;
}

/* Each address comes from the one before by way of memory, so it is right only if the exclusive store took effect. */
SEPARATE static void exclusive(void) {
    static uint64_t cursor;
    cursor = 0;
    for (int i = 1; i < STEPS; i++) {
        uint64_t offset, failed;
        __asm__ volatile("1: ldaxr %0, %2\n add %0, %0, %3\n stlxr %w1, %0, %2\n cbnz %w1, 1b"
                         : "=&r"(offset), "=&r"(failed), "+Q"(cursor)
                         : "I"(SHORT_STRIDE));
        ((volatile char *)memory)[offset] = 1;
    }
}

/* It reads the thread pointer each time that it is called. */
SEPARATE static void touch(long step) {
    ((volatile char *)memory)[step * own_stride] = 1;
}

SEPARATE static void touch_and_return(long step) {
    touch(step);
    __asm__ volatile(""); /* no tail call, so the return address is signed and saved */
}

SEPARATE static void calls(void) {
    for (int i = 0; i < STEPS; i++) touch_and_return(i);
}

/* Stores every other vector. */
SEPARATE static void scalable(void) {
    char *at = memory;
    for (int i = 0; i < STEPS; i++)
        __asm__ volatile(".arch_extension sve\n ptrue p0.s\n st1w z0.s, p0, [%0]\n addvl %0, %0, #2"
                         : "+r"(at)
                         :
                         : "memory");
}

int main(int argc, char **argv) {
    static const struct {
        const char *name;
        void (*run)(void);
        int instructions; /* in a step, roughly */
    } kinds[] = {{"plain", plain, 4}, {"exclusive", exclusive, 7}, {"calls", calls, 20}, {"scalable", scalable, 5}};
    for (size_t i = 0; argc == 2 && i < sizeof kinds / sizeof *kinds; i++) {
        if (strcmp(argv[1], kinds[i].name) != 0) continue;
        for (int round = INSTRUCTIONS / STEPS / kinds[i].instructions; round > 0; round--) kinds[i].run();
        return 0;
    }
    errx(2, "usage: strides plain|exclusive|calls|scalable");
}
