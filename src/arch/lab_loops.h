/* The experiments' inner loops. They are assembly, each starting on a 64-byte boundary, so that they are the same
 * whatever the compiler, its options or a sanitizer would do. Every count is at least 1. */
#pragma once

#include <stddef.h>
#include <stdint.h>

enum { PACKET_UNROLL = 4, CHAIN_UNROLL = 8 };

/* `count` packets, a multiple of PACKET_UNROLL, lie `stride` bytes apart in each buffer. */
typedef struct {
    const char *in;
    char *out;
    size_t stride, count;
} Packets;

/* Each goes over the first 8 bytes of every packet, `passes` times. What is stored alone is the stride. */
void loop_copy(const Packets *packets, uint64_t passes);
void loop_load(const Packets *packets, uint64_t passes);
void loop_store(const Packets *packets, uint64_t passes);

/* Chains of `rounds` times CHAIN_UNROLL steps, each of which waits for the last. They return the final value. */

/* Adds 1 to the word, stores all of it or only its low byte, and loads all of it again. */
uint64_t loop_forward_whole(uint64_t *word, uint64_t rounds);
uint64_t loop_forward_byte(uint64_t *word, uint64_t rounds);

/* The same for the first word, through an index that is loaded anew each time from the second, which must be 0. */
uint64_t loop_forward_indexed(uint64_t words[2], uint64_t rounds);

/* value = (value OP operand) | bits */
uint64_t loop_multiply(uint64_t value, uint64_t operand, uint64_t bits, uint64_t rounds);
uint64_t loop_divide(uint64_t value, uint64_t operand, uint64_t bits, uint64_t rounds);
uint32_t loop_divide_words(uint32_t value, uint32_t operand, uint32_t bits, uint64_t rounds);

/* Multiply, or divide, by the two numbers in turn. */
double loop_scale(double value, double first, double second, uint64_t rounds);
double loop_divide_reals(double value, double first, double second, uint64_t rounds);

/* As many divisions, none of which waits for another. They return the quotient. */
uint64_t loop_divide_apart(uint64_t dividend, uint64_t divisor, uint64_t rounds);
double loop_divide_reals_apart(double dividend, double divisor, uint64_t rounds);

/* Stores the stride to the first 16 bytes of each packet, around the caches. The count may be any. */
void loop_store_around(const Packets *packets);

/* `rounds` times CHAIN_UNROLL additions that need not wait for one another, which fill the integer units. */
void loop_independent(uint64_t rounds);

/* Count the flags that are not 0, `passes` times over: with a branch on each, and with none. */
uint64_t loop_branch(const uint8_t *flags, size_t count, uint64_t passes);
uint64_t loop_branchless(const uint8_t *flags, size_t count, uint64_t passes);

/* What the kernel's own polling loop does between looks: PAUSE, or YIELD. */
void spin_politely(void);

/* For the loops that are better left to the compiler, such as those whose atomics it chooses at run time. */
#define HOT_LOOP __attribute__((aligned(64), noinline, no_sanitize("address", "undefined")))
