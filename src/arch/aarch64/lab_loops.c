#include "arch/lab_loops.h"

#define LOOP_START ".p2align 6\n1:\n"
#define CHAIN(step) LOOP_START ".rept %c[unroll]\n" step "\n.endr\n subs %[rounds], %[rounds], #1\n b.ne 1b"

/* Four packets to a step of the pointers, so that neither an addition nor the taken branch sets the pace. */
#define PACKET_LOOP(access)                                                                                           \
    const char *in;                                                                                                   \
    char *out;                                                                                                        \
    uint64_t left, word = packets->stride;                                                                            \
    __asm__ volatile(                                                                                                 \
        "2: mov %[in], %[first_in]\n mov %[out], %[first_out]\n mov %[left], %[steps]\n b 1f\n" LOOP_START access("") \
            access(", %[stride]") access(", %[twice]")                                                                \
                access(", %[triple]") "add %[in], %[in], %[stride], lsl #2\n add %[out], %[out], %[stride], lsl #2\n" \
                                      "subs %[left], %[left], #1\n b.ne 1b\n subs %[passes], %[passes], #1\n b.ne 2b" \
        : [in] "=&r"(in), [out] "=&r"(out), [left] "=&r"(left), [word] "+&r"(word), [passes] "+&r"(passes)            \
        : [first_in] "r"(packets->in), [first_out] "r"(packets->out), [stride] "r"(packets->stride),                  \
          [twice] "r"(2 * packets->stride), [triple] "r"(3 * packets->stride),                                        \
          [steps] "r"(packets->count / PACKET_UNROLL)                                                                 \
        : "cc", "memory")
#define LOAD(index) "ldr %[word], [%[in]" index "]\n"
#define STORE(index) "str %[word], [%[out]" index "]\n"
#define COPY(index) LOAD(index) STORE(index)

void loop_copy(const Packets *packets, uint64_t passes) {
    PACKET_LOOP(COPY);
}

void loop_load(const Packets *packets, uint64_t passes) {
    PACKET_LOOP(LOAD);
}

void loop_store(const Packets *packets, uint64_t passes) {
    PACKET_LOOP(STORE);
}

#define FORWARD_CHAIN(store)                                                                             \
    uint64_t value = *word;                                                                              \
    __asm__ volatile(CHAIN("add %[value], %[value], #1\n" store ", [%[word]]\n ldr %[value], [%[word]]") \
                     : [value] "+&r"(value), [rounds] "+&r"(rounds)                                      \
                     : [word] "r"(word), [unroll] "i"(CHAIN_UNROLL)                                      \
                     : "cc", "memory");                                                                  \
    return value

uint64_t loop_forward_whole(uint64_t *word, uint64_t rounds) {
    FORWARD_CHAIN("str %[value]");
}

uint64_t loop_forward_byte(uint64_t *word, uint64_t rounds) {
    FORWARD_CHAIN("strb %w[value]");
}

uint64_t loop_forward_indexed(uint64_t words[2], uint64_t rounds) {
    uint64_t index, value;
    __asm__ volatile(CHAIN("ldr %[index], [%[words], #8]\n ldr %[value], [%[words], %[index], lsl #3]\n"
                           "add %[value], %[value], #1\n str %[value], [%[words], %[index], lsl #3]")
                     : [index] "=&r"(index), [value] "=&r"(value), [rounds] "+&r"(rounds)
                     : [words] "r"(words), [unroll] "i"(CHAIN_UNROLL)
                     : "cc", "memory");
    return value;
}

#define ARITHMETIC_CHAIN(operation, width)                                                                  \
    __asm__ volatile(CHAIN(operation " " width "[value], " width "[value], " width "[operand]\n orr " width \
                                     "[value], " width "[value], " width "[bits]")                          \
                     : [value] "+&r"(value), [rounds] "+&r"(rounds)                                         \
                     : [operand] "r"(operand), [bits] "r"(bits), [unroll] "i"(CHAIN_UNROLL)                 \
                     : "cc");                                                                               \
    return value

uint64_t loop_multiply(uint64_t value, uint64_t operand, uint64_t bits, uint64_t rounds) {
    ARITHMETIC_CHAIN("mul", "%x");
}

uint64_t loop_divide(uint64_t value, uint64_t operand, uint64_t bits, uint64_t rounds) {
    ARITHMETIC_CHAIN("udiv", "%x");
}

uint32_t loop_divide_words(uint32_t value, uint32_t operand, uint32_t bits, uint64_t rounds) {
    ARITHMETIC_CHAIN("udiv", "%w");
}

#define REAL_CHAIN(operation)                                                                               \
    __asm__ volatile(                                                                                       \
        CHAIN(operation " %d[value], %d[value], %d[first]\n" operation " %d[value], %d[value], %d[second]") \
        : [value] "+&w"(value), [rounds] "+&r"(rounds)                                                      \
        : [first] "w"(first), [second] "w"(second), [unroll] "i"(CHAIN_UNROLL / 2)                          \
        : "cc");                                                                                            \
    return value

double loop_scale(double value, double first, double second, uint64_t rounds) {
    REAL_CHAIN("fmul");
}

double loop_divide_reals(double value, double first, double second, uint64_t rounds) {
    REAL_CHAIN("fdiv");
}

uint64_t loop_divide_apart(uint64_t dividend, uint64_t divisor, uint64_t rounds) {
    uint64_t quotient;
    __asm__ volatile(CHAIN("udiv %[quotient], %[dividend], %[divisor]")
                     : [quotient] "=&r"(quotient), [rounds] "+&r"(rounds)
                     : [dividend] "r"(dividend), [divisor] "r"(divisor), [unroll] "i"(CHAIN_UNROLL)
                     : "cc");
    return quotient;
}

double loop_divide_reals_apart(double dividend, double divisor, uint64_t rounds) {
    double quotient;
    __asm__ volatile(CHAIN("fdiv %d[quotient], %d[dividend], %d[divisor]")
                     : [quotient] "=&w"(quotient), [rounds] "+&r"(rounds)
                     : [dividend] "w"(dividend), [divisor] "w"(divisor), [unroll] "i"(CHAIN_UNROLL)
                     : "cc");
    return quotient;
}

void loop_store_around(const Packets *packets) {
    char *out = packets->out;
    size_t left = packets->count;
    __asm__ volatile("1: stnp %[stride], %[stride], [%[out]]\n add %[out], %[out], %[stride]\n"
                     "subs %[left], %[left], #1\n b.ne 1b"
                     : [out] "+&r"(out), [left] "+&r"(left)
                     : [stride] "r"(packets->stride)
                     : "cc", "memory");
}

void loop_independent(uint64_t rounds) {
    __asm__ volatile(LOOP_START ".irp sum, x8, x9, x10, x11, x12, x13, x14, x15\n add \\sum, \\sum, %[rounds]\n .endr\n"
                                "subs %[rounds], %[rounds], #1\n b.ne 1b"
                     : [rounds] "+r"(rounds)
                     :
                     : "x8", "x9", "x10", "x11", "x12", "x13", "x14", "x15", "cc");
}

#define FLAG_LOOP(tally)                                                                                   \
    uint64_t total = 0, flag;                                                                              \
    int64_t at;                                                                                            \
    __asm__ volatile("2: mov %[at], %[first]\n b 1f\n" LOOP_START "ldrb %w[flag], [%[end], %[at]]\n" tally \
                     "\n adds %[at], %[at], #1\n b.ne 1b\n subs %[passes], %[passes], #1\n b.ne 2b"        \
                     : [total] "+&r"(total), [at] "=&r"(at), [flag] "=&r"(flag), [passes] "+&r"(passes)    \
                     : [end] "r"(flags + count), [first] "r"(-(int64_t)count)                              \
                     : "cc", "memory");                                                                    \
    return total

uint64_t loop_branch(const uint8_t *flags, size_t count, uint64_t passes) {
    FLAG_LOOP("cbz %w[flag], 3f\n add %[total], %[total], #1\n 3:");
}

uint64_t loop_branchless(const uint8_t *flags, size_t count, uint64_t passes) {
    FLAG_LOOP("cmp %w[flag], #0\n cinc %[total], %[total], ne");
}

HOT_LOOP void spin_politely(void) {
    __asm__ volatile("yield");
}
