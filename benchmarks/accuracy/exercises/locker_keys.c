/* cause: none. Independent look-ups in a hash table that fits in the first cache, with two possible slots for a key and
 * no branch on the outcome. */
#include "../support.h"

enum { SLOT_BITS = 11, REQUESTS = 3000 };

struct slot {
    uint32_t badge, locker;
};

static struct slot table[1 << SLOT_BITS];

static inline size_t first_slot(uint32_t badge) {
    return badge * 0x9e3779b1u >> (32 - SLOT_BITS);
}

static inline size_t second_slot(uint32_t badge) {
    return badge * 0x85ebca6bu >> (32 - SLOT_BITS);
}

static void assign(uint32_t badge, uint32_t locker) {
    struct slot *slot = &table[first_slot(badge)];
    if (slot->badge) slot = &table[second_slot(badge)];
    if (!slot->badge) *slot = (struct slot){badge, locker};
}

NOINLINE static uint64_t open_all(const uint32_t *badges, size_t count) {
    uint64_t total = 0;
    for (size_t i = 0; i < count; i++) {
        const struct slot a = table[first_slot(badges[i])], b = table[second_slot(badges[i])];
        total += (a.locker & -(uint32_t)(a.badge == badges[i])) | (b.locker & -(uint32_t)(b.badge == badges[i]));
    }
    return total;
}

int main(void) {
    static uint32_t badges[REQUESTS];
    for (uint32_t member = 1; member <= 900; member++) assign(scramble(member), member);
    for (size_t i = 0; i < REQUESTS; i++) badges[i] = scramble(1 + random_below(1400));
    uint64_t result = 0;
    const int rounds = 180000;
    for (int round = 0; round < rounds; round++) {
        touch(badges);
        result += open_all(badges, REQUESTS);
    }
    print_result(result);
}
