#include "arch/lab_loops.h"

#define LOOP_START ".p2align 6\n1:\n"
#define CHAIN(step) LOOP_START ".rept %c[unroll]\n" step "\n.endr\n dec %[rounds]\n jnz 1b"

/* Four packets to a step of the pointers, so that neither an addition nor the taken branch sets the pace. */
#define PACKET_LOOP(access)                                                                                           \
    const char *in;                                                                                                   \
    char *out;                                                                                                        \
    uint64_t left, word = packets->stride;                                                                            \
    __asm__ volatile(                                                                                                 \
        "2: mov %[first_in], %[in]\n mov %[first_out], %[out]\n mov %[steps], %[left]\n jmp 1f\n" LOOP_START access(  \
            "") access(",%[stride]") access(",%[stride],2")                                                           \
            access(",%[triple]") "lea (%[in],%[stride],4), %[in]\n lea (%[out],%[stride],4), %[out]\n dec %[left]\n " \
                                 "jnz 1b\n"                                                                           \
                                 "dec %[passes]\n jnz 2b"                                                             \
        : [in] "=&r"(in), [out] "=&r"(out), [left] "=&r"(left), [word] "+&r"(word), [passes] "+&r"(passes)            \
        : [first_in] "r"(packets->in), [first_out] "r"(packets->out), [stride] "r"(packets->stride),                  \
          [triple] "r"(3 * packets->stride), [steps] "r"(packets->count / PACKET_UNROLL)                              \
        : "cc", "memory")
#define LOAD(index) "mov (%[in]" index "), %[word]\n"
#define STORE(index) "mov %[word], (%[out]" index ")\n"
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

#define FORWARD_CHAIN(store)                                                               \
    uint64_t value = *word;                                                                \
    __asm__ volatile(CHAIN("inc %[value]\n" store ", (%[word])\n mov (%[word]), %[value]") \
                     : [value] "+&r"(value), [rounds] "+&r"(rounds)                        \
                     : [word] "r"(word), [unroll] "i"(CHAIN_UNROLL)                        \
                     : "cc", "memory");                                                    \
    return value

uint64_t loop_forward_whole(uint64_t *word, uint64_t rounds) {
    FORWARD_CHAIN("mov %[value]");
}

uint64_t loop_forward_byte(uint64_t *word, uint64_t rounds) {
    FORWARD_CHAIN("mov %b[value]");
}

uint64_t loop_forward_indexed(uint64_t words[2], uint64_t rounds) {
    uint64_t index;
    __asm__ volatile(CHAIN("mov 8(%[words]), %[index]\n addq $1, (%[words],%[index],8)")
                     : [index] "=&r"(index), [rounds] "+&r"(rounds)
                     : [words] "r"(words), [unroll] "i"(CHAIN_UNROLL)
                     : "cc", "memory");
    return words[0];
}

#define ARITHMETIC_CHAIN(operation)                                                         \
    __asm__ volatile(CHAIN(operation "\n or %[bits], %[value]")                             \
                     : [value] "+&a"(value), [rounds] "+&r"(rounds)                         \
                     : [operand] "r"(operand), [bits] "r"(bits), [unroll] "i"(CHAIN_UNROLL) \
                     : "rdx", "cc");                                                        \
    return value

uint64_t loop_multiply(uint64_t value, uint64_t operand, uint64_t bits, uint64_t rounds) {
    ARITHMETIC_CHAIN("imul %[operand], %[value]");
}

uint64_t loop_divide(uint64_t value, uint64_t operand, uint64_t bits, uint64_t rounds) {
    ARITHMETIC_CHAIN("xor %%edx, %%edx\n div %[operand]");
}

uint32_t loop_divide_words(uint32_t value, uint32_t operand, uint32_t bits, uint64_t rounds) {
    ARITHMETIC_CHAIN("xor %%edx, %%edx\n div %[operand]");
}

#define REAL_CHAIN(operation)                                                                   \
    __asm__ volatile(CHAIN(operation " %[first], %[value]\n" operation " %[second], %[value]")  \
                     : [value] "+&x"(value), [rounds] "+&r"(rounds)                             \
                     : [first] "x"(first), [second] "x"(second), [unroll] "i"(CHAIN_UNROLL / 2) \
                     : "cc");                                                                   \
    return value

double loop_scale(double value, double first, double second, uint64_t rounds) {
    REAL_CHAIN("mulsd");
}

double loop_divide_reals(double value, double first, double second, uint64_t rounds) {
    REAL_CHAIN("divsd");
}

uint64_t loop_divide_apart(uint64_t dividend, uint64_t divisor, uint64_t rounds) {
    uint64_t quotient;
    __asm__ volatile(CHAIN("mov %[dividend], %[quotient]\n xor %%edx, %%edx\n div %[divisor]")
                     : [quotient] "=&a"(quotient), [rounds] "+&r"(rounds)
                     : [dividend] "r"(dividend), [divisor] "r"(divisor), [unroll] "i"(CHAIN_UNROLL)
                     : "rdx", "cc");
    return quotient;
}

double loop_divide_reals_apart(double dividend, double divisor, uint64_t rounds) {
    double quotient;
    __asm__ volatile(CHAIN("movapd %[dividend], %[quotient]\n divsd %[divisor], %[quotient]")
                     : [quotient] "=&x"(quotient), [rounds] "+&r"(rounds)
                     : [dividend] "x"(dividend), [divisor] "x"(divisor), [unroll] "i"(CHAIN_UNROLL)
                     : "cc");
    return quotient;
}

void loop_store_around(const Packets *packets) {
    char *out = packets->out;
    size_t left = packets->count;
    __asm__ volatile("1: movnti %[stride], (%[out])\n movnti %[stride], 8(%[out])\n add %[stride], %[out]\n"
                     "dec %[left]\n jnz 1b"
                     : [out] "+&r"(out), [left] "+&r"(left)
                     : [stride] "r"(packets->stride)
                     : "cc", "memory");
}

/* They add a register: recent Intel cores fold a small constant in at renaming, with no unit. */
void loop_independent(uint64_t rounds) {
    __asm__ volatile(LOOP_START ".irp sum, r8, r9, r10, r11, rax, rcx, rdx, rsi\n add %[rounds], %%\\sum\n .endr\n"
                                "dec %[rounds]\n jnz 1b"
                     : [rounds] "+r"(rounds)
                     :
                     : "r8", "r9", "r10", "r11", "rax", "rcx", "rdx", "rsi", "cc");
}

#define FLAG_LOOP(tally)                                                                              \
    uint64_t total = 0;                                                                               \
    int64_t at;                                                                                       \
    __asm__ volatile("2: mov %[first], %[at]\n jmp 1f\n" LOOP_START "cmpb $1, (%[end],%[at])\n" tally \
                     "\n inc %[at]\n jnz 1b\n dec %[passes]\n jnz 2b"                                 \
                     : [total] "+&r"(total), [at] "=&r"(at), [passes] "+&r"(passes)                   \
                     : [end] "r"(flags + count), [first] "r"(-(int64_t)count)                         \
                     : "cc", "memory");                                                               \
    return total

uint64_t loop_branch(const uint8_t *flags, size_t count, uint64_t passes) {
    FLAG_LOOP("jb 3f\n inc %[total]\n 3:");
}

uint64_t loop_branchless(const uint8_t *flags, size_t count, uint64_t passes) {
    FLAG_LOOP("sbb $-1, %[total]");
}

HOT_LOOP void spin_politely(void) {
    __asm__ volatile("pause");
}
