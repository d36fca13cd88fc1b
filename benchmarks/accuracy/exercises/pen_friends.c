/* cause: none. Triangles are counted by intersecting rows of a small adjacency bitmap, in order and without jumps on
 * the data. */
/* flags: -O3 -march=native -g */
#include "../support.h"

enum { PEOPLE = 512, WORDS = PEOPLE / 64, LINKS = 9000 };

struct club {
    _Alignas(64) uint64_t knows[PEOPLE][WORDS];
    uint16_t from[LINKS], to[LINKS];
};

static void introduce(struct club *club) {
    for (int link = 0; link < LINKS; link++) {
        const int a = link * PEOPLE / LINKS, b = (a + 1 + random_below(PEOPLE - 1)) % PEOPLE;
        club->knows[a][b / 64] |= 1ull << b % 64;
        club->knows[b][a / 64] |= 1ull << a % 64;
        club->from[link] = a;
        club->to[link] = b;
    }
}

static inline int mutual(const uint64_t *a, const uint64_t *b) {
    int count = 0;
    for (int word = 0; word < WORDS; word++) count += __builtin_popcountll(a[word] & b[word]);
    return count;
}

NOINLINE static uint64_t triangles(const struct club *club) {
    uint64_t count = 0;
    for (int link = 0; link < LINKS; link++)
        count += mutual(club->knows[club->from[link]], club->knows[club->to[link]]);
    return count;
}

int main(void) {
    static struct club club;
    introduce(&club);
    uint64_t total = 0;
    const int rounds = 40000;
    for (int round = 0; round < rounds; round++) {
        touch(&club);
        total += triangles(&club);
    }
    print_result(total);
}
