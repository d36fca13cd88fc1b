/* cause: dependency-chain. Each table look-up of the CRC needs the previous one; the fix seals four packets side by
 * side. */
#include "../support.h"

enum { PACKETS = 64, LENGTH = 1500, ROUNDS = 3000 };
static uint32_t table[256];
static uint8_t packets[PACKETS][LENGTH];

static void build_table(void) {
    for (uint32_t i = 0; i < 256; i++) {
        uint32_t c = i;
        for (int bit = 0; bit < 8; bit++) c = c >> 1 ^ (c & 1 ? 0xedb88320 : 0);
        table[i] = c;
    }
}

static inline uint32_t absorb(uint32_t crc, uint8_t byte) {
    return table[(crc ^ byte) & 255] ^ crc >> 8; /* HERE */
}

static uint64_t seal_one(const uint8_t *packet) {
    uint32_t crc = ~0u;
    for (int i = 0; i < LENGTH; i++) crc = absorb(crc, packet[i]); /* HERE */
    return crc;
}

static uint64_t seal_four(uint8_t (*group)[LENGTH]) {
    uint32_t a = ~0u, b = ~0u, c = ~0u, d = ~0u;
    for (int i = 0; i < LENGTH; i++) {
        a = absorb(a, group[0][i]);
        b = absorb(b, group[1][i]);
        c = absorb(c, group[2][i]);
        d = absorb(d, group[3][i]);
    }
    return (uint64_t)a + b + c + d;
}

int main(int argc, char **argv) {
    bool fixed = wants_fix(argc, argv);
    build_table();
    for (int p = 0; p < PACKETS; p++)
        for (int i = 0; i < LENGTH; i++) packets[p][i] = random_below(256);
    uint64_t total = 0;
    for (int round = 0; round < ROUNDS; round++) {
        touch(packets);
        if (fixed)
            for (int p = 0; p < PACKETS; p += 4) total += seal_four(packets + p);
        else
            for (int p = 0; p < PACKETS; p++) total += seal_one(packets[p]);
    }
    print_result(total);
}
