/* cause: bad-hash. Blocks are filed by the first bytes of their ids, which are nearly all zero; fixed, by the last.
 * After https://github.com/bitcoinj/bitcoinj/issues/579 */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { ID_BYTES = 32, BUCKETS = 1 << 17, BLOCKS = 60000 };

struct block {
    uint8_t id[ID_BYTES];
    int height;
    struct block *next;
};

static struct block *buckets[BUCKETS];
static int fixed;

static struct block **bucket_of(const uint8_t *id) {
    const uint8_t *bytes = fixed ? id + ID_BYTES - 5 : id;
    uint32_t code = 0;
    for (int i = 0; i < 5; i++) code = code * 257 + bytes[i]; /* HERE */
    return &buckets[code % BUCKETS];
}

static struct block *find_block(const uint8_t *id) {
    for (struct block *block = *bucket_of(id); block; block = block->next) /* HERE */
        if (!memcmp(block->id, id, ID_BYTES)) return block;                /* HERE */
    return NULL;
}

static int accept_block(const uint8_t *id, const uint8_t *parent_id) {
    if (find_block(id)) return 0; /* HERE */
    struct block *parent = find_block(parent_id), *block = malloc(sizeof *block), **bucket = bucket_of(id);
    if (!block) exit(1);
    memcpy(block->id, id, ID_BYTES);
    block->height = parent ? parent->height + 1 : 0;
    block->next = *bucket;
    *bucket = block;
    return 1;
}

int main(int argc, char **argv) {
    fixed = argc > 1 && !strcmp(argv[1], "fixed");
    uint8_t id[ID_BYTES] = {0}, parent_id[ID_BYTES] = {0};
    int accepted = 0;
    for (int n = 0; n < BLOCKS; n++) {
        for (int i = 4; i < ID_BYTES; i++) id[i] = rand() >> 8;
        id[4] &= 15; /* proof of work leaves 36 leading zero bits */
        accepted += accept_block(id, parent_id);
        if (n % 50) memcpy(parent_id, id, ID_BYTES);
    }
    printf("%d blocks, tip at height %d\n", accepted, find_block(parent_id)->height);
}
