/* cause: memory-bandwidth. Small numbers are stored in 64 bits each, and adding them up runs at the speed of memory.
   The fix stores them in 16 bits, which moves a quarter of the bytes. */
#include "example.h"

enum { READINGS = 1 << 25, ROUNDS = 40 };

typedef uint64_t wide __attribute__((vector_size(16)));
typedef uint16_t narrow __attribute__((vector_size(16)));

SEPARATE static uint16_t checksum_wide(const wide *readings) {
    wide sum = {0};
    for (const wide *r = readings; r < readings + READINGS / 2; r += 4) {
        sum += (r[0] + r[1]) + (r[2] + r[3]); /* HERE */
    }
    return sum[0] + sum[1];
}

SEPARATE static uint16_t checksum_narrow(const narrow *readings) {
    narrow sum = {0};
    for (const narrow *r = readings; r < readings + READINGS / 8; r += 4) sum += (r[0] + r[1]) + (r[2] + r[3]);
    return sum[0] + sum[1] + sum[2] + sum[3] + sum[4] + sum[5] + sum[6] + sum[7];
}

int main(int argc, char **argv) {
    uint64_t total = 0;
    if (wants_fix(argc, argv)) {
        narrow *readings = allocate(READINGS * sizeof(uint16_t));
        for (size_t i = 0; i < READINGS; i += 499) readings[i / 8][i % 8] = i % 1000;
        for (int round = 0; round < ROUNDS; round++) total += checksum_narrow(readings);
    } else {
        wide *readings = allocate(READINGS * sizeof(uint64_t));
        for (size_t i = 0; i < READINGS; i += 499) readings[i / 2][i % 2] = i % 1000;
        for (int round = 0; round < ROUNDS; round++) total += checksum_wide(readings);
    }
    return print_result(total);
}
