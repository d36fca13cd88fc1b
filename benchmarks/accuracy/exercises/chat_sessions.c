/* cause: tlb-miss. Each message is checked against the header of one of 6000 sessions. The headers fit in the caches,
 * but each lies on its own 4 KB page; fixed, they are kept side by side, still a cache line each. */
#include "../support.h"

enum { SESSIONS = 6000, MESSAGES = 1 << 13, BACKLOG_SLOTS = 320 };

struct session {
    uint32_t tariff, allowance;
    char name[56];
};

struct pool {
    struct session *slots;
    size_t slots_each;
};

struct message {
    uint16_t session, length;
};

static inline struct session *find(struct pool pool, size_t id) {
    return pool.slots + id * pool.slots_each;
}

static struct pool open_sessions(size_t slots_each) {
    const struct pool pool = {allocate_pages(SESSIONS * slots_each * sizeof *pool.slots, MADV_NOHUGEPAGE), slots_each};
    for (int i = 0; i < SESSIONS; i++) {
        find(pool, i)->tariff = 1 + random_below(9);
        find(pool, i)->allowance = 100 + random_below(200);
    }
    return pool;
}

static inline uint32_t charge(const struct session *session, uint32_t length) {
    return session->tariff * length + (length > session->allowance); /* HERE */
}

NOINLINE static uint64_t deliver(struct pool pool, const struct message *inbox) {
    uint64_t owed = 0;
    for (int i = 0; i < MESSAGES; i++) owed += charge(find(pool, inbox[i].session), inbox[i].length); /* HERE */
    return owed;
}

int main(int argc, char **argv) {
    const struct pool pool = open_sessions(wants_fix(argc, argv) ? 1 : 1 + BACKLOG_SLOTS);
    static struct message inbox[MESSAGES];
    for (int i = 0; i < MESSAGES; i++) {
        inbox[i].session = random_below(SESSIONS);
        inbox[i].length = 1 + random_below(280);
    }
    uint64_t total = 0;
    const int rounds = 18000;
    for (int round = 0; round < rounds; round++) {
        touch(inbox);
        total += deliver(pool, inbox);
    }
    print_result(total);
}
