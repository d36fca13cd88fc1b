/* cause: dependency-chain. A table-driven CRC needs the result of each byte before it can look up the next; fixed,
 * eight bytes are looked up side by side in eight tables. */
#include "../support.h"

enum { FRAME = 8920, FRAMES = 24 };

struct frame {
    uint8_t payload[FRAME];
    uint32_t trailer;
};

static uint32_t tables[8][256];

static void prepare(void) {
    for (uint32_t byte = 0; byte < 256; byte++) {
        uint32_t value = byte;
        for (int bit = 0; bit < 64; bit++) {
            value = value >> 1 ^ (value & 1) * 0xedb88320;
            if (bit % 8 == 7) tables[bit / 8][byte] = value;
        }
    }
}

static uint32_t check(const uint8_t *data, size_t size) {
    uint32_t crc = ~0u;
    while (size--) crc = tables[0][(crc ^ *data++) & 255] ^ crc >> 8; /* HERE */
    return ~crc;
}

static uint32_t check_v2(const uint8_t *data, size_t size) {
    uint32_t crc = ~0u;
    for (; size; size -= 8, data += 8) {
        uint64_t word;
        memcpy(&word, data, sizeof word);
        word ^= crc;
        crc = 0;
#pragma GCC unroll 8
        for (int k = 0; k < 8; k++) crc ^= tables[7 - k][word >> 8 * k & 255];
    }
    return ~crc;
}

NOINLINE static void stamp(struct frame *frame, uint32_t serial, bool revised) {
    memcpy(frame->payload, &serial, sizeof serial);
    frame->trailer = revised ? check_v2(frame->payload, FRAME) : check(frame->payload, FRAME);
}

int main(int argc, char **argv) {
    const bool fixed = wants_fix(argc, argv);
    static struct frame queue[FRAMES];
    prepare();
    for (int i = 0; i < FRAMES; i++)
        for (int k = 0; k < FRAME; k++) queue[i].payload[k] = random_below(256);
    uint64_t total = 0;
    const int rounds = 45000;
    for (int round = 0; round < rounds; round++) {
        stamp(&queue[round % FRAMES], round, fixed);
        total += queue[round % FRAMES].trailer;
    }
    print_result(total);
}
