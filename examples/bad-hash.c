/* cause: bad-hash. A map's tiles are hashed by x + y, so each diagonal shares a bucket. The fix mixes the two. The
   healthy form mixes them too, and is slow only because its table is far larger than the caches. */
#include "example.h"

enum { SIDE = 400, PASSES = 12, LARGE_SIDE = 2000 };

typedef struct Tile {
    struct Tile *next;
    uint64_t key, visits;
} Tile;

SEPARATE static Tile *find(Tile **buckets, size_t slot, uint64_t key) {
    for (Tile *tile = buckets[slot]; tile; tile = tile->next) /* HERE */
        if (tile->key == key) return tile;                    /* HERE */
    return NULL;
}

static uint64_t visit_all(uint64_t side, int passes, bool mixed) {
    const size_t count = side * side;
    Tile **buckets = allocate(count * sizeof(Tile *)), *unused = allocate(count * sizeof(Tile));
    uint64_t visits = 0;
    for (uint64_t n = 0; n < passes * count; n++) {
        const uint64_t x = n % side, y = n / side % side, key = x << 32 | y;
        const size_t slot = (mixed ? scramble(key) : x + y) % count;
        Tile *tile = find(buckets, slot, key);
        if (!tile) {
            *unused = (Tile){buckets[slot], key, 0};
            tile = buckets[slot] = unused++;
        }
        visits += ++tile->visits;
    }
    return visits;
}

int main(int argc, char **argv) {
    const Form form = form_of(argc, argv);
    return print_result(form == HEALTHY ? visit_all(LARGE_SIDE, 2, true) : visit_all(SIDE, PASSES, form == FIXED));
}
