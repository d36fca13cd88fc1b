/* cause: frontend. Each message passes through 32 stages of generated code, which together overflow the instruction
   cache. The fix passes a batch of messages through each stage while that stage's code is still cached. */
#include "example.h"

enum { MESSAGES = 716800, BATCH = 256 };

/* One rule, with a constant of its own. The empty asm stops the compiler from merging or reordering rules. */
#define RULE(score)                     \
    score += (__COUNTER__ + 1) * 7919L; \
    __asm__ volatile("" : "+r"(score));
#define RULES_4 RULE(a) RULE(b) RULE(c) RULE(d)
#define RULES_16 RULES_4 RULES_4 RULES_4 RULES_4
#define RULES_64 RULES_16 RULES_16 RULES_16 RULES_16
#define STAGE(name)                                               \
    SEPARATE static uint64_t name(uint64_t message) {             \
        uint64_t a = message, b = a >> 1, c = a >> 2, d = a >> 3; \
        RULES_64 RULES_64 RULES_64 RULES_64 return a ^ b ^ c ^ d; \
    }
#define EIGHT(X, name) X(name##0) X(name##1) X(name##2) X(name##3) X(name##4) X(name##5) X(name##6) X(name##7)
#define ALL_STAGES(X) EIGHT(X, parse) EIGHT(X, check) EIGHT(X, score) EIGHT(X, route)

ALL_STAGES(STAGE) /* HERE */

SEPARATE static uint64_t process(uint64_t first, uint64_t count) {
    uint64_t total = 0;
#define RUN(stage) \
    for (uint64_t message = first; message < first + count; message++) total += stage(message);
    ALL_STAGES(RUN)
    return total;
}

int main(int argc, char **argv) {
    uint64_t batch = wants_fix(argc, argv) ? BATCH : 1;
    uint64_t total = 0;
    for (uint64_t first = 0; first < MESSAGES; first += batch) total += process(first, batch);
    return print_result(total);
}
