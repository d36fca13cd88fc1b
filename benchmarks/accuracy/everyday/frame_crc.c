/* cause: repeated-work. The CRC table is built again for every record; fixed, once.
 * After https://github.com/sfall-team/sfall/pull/33 */
#include <stdint.h>
#include <stdio.h>
#include <string.h>

static uint32_t table[256];

static void make_table(uint32_t polynomial) {
    for (uint32_t byte = 0; byte < 256; byte++) { /* HERE */
        uint32_t value = byte;
        for (int bit = 0; bit < 8; bit++)                               /* HERE */
            value = value & 1 ? (value >> 1) ^ polynomial : value >> 1; /* HERE */
        table[byte] = value;
    }
}

static uint32_t checksum(const char *data, int size, int table_ready) {
    if (!table_ready) make_table(0x82f63b78); /* HERE */
    uint32_t crc = ~0U;
    for (int i = 0; i < size; i++) crc = table[(crc ^ data[i]) & 255] ^ (crc >> 8);
    return ~crc;
}

int main(int argc, char **argv) {
    int fixed = argc > 1 && !strcmp(argv[1], "fixed");
    int shards[8] = {0};
    for (int id = 0; id < 1000000; id++) {
        char path[64];
        int size = snprintf(path, sizeof path, "art/critters/%d/walk_%d.frm", id / 40, id % 40);
        shards[checksum(path, size, fixed && id) % 8]++;
    }
    for (int i = 0; i < 8; i++) printf("shard %d: %d\n", i, shards[i]);
    return 0;
}
