/* cause: store-forwarding. A one-byte bit field is written and the whole record is read straight back; fixed, the
 * records are read in a second loop. */
/* flags: -O3 -march=native -ffast-math -g */
#include "../support.h"

struct signal {
    uint64_t aspect : 8;
    uint64_t route : 12;
    uint64_t locked : 1;
    uint64_t faults : 11;
    uint64_t serial : 32;
};

static uint64_t fold(uint64_t seal, const struct signal *signal) {
    uint64_t word;
    memcpy(&word, signal, sizeof word); /* HERE */
    return seal * 3 + word;             /* HERE */
}

NOINLINE static uint64_t set_and_seal(struct signal *signals, const uint8_t *orders, size_t count) {
    uint64_t seal = 0;
    for (size_t i = 0; i < count; i++) {
        signals[i].aspect = orders[i]; /* HERE */
        seal = fold(seal, &signals[i]);
    }
    return seal;
}

NOINLINE static uint64_t set_then_seal(struct signal *signals, const uint8_t *orders, size_t count) {
    uint64_t seal = 0;
    for (size_t i = 0; i < count; i++) signals[i].aspect = orders[i];
    for (size_t i = 0; i < count; i++) seal = fold(seal, &signals[i]);
    return seal;
}

int main(int argc, char **argv) {
    const bool fixed = wants_fix(argc, argv);
    const size_t count = configured(1500);
    struct signal *signals = calloc(count, sizeof *signals);
    uint8_t *orders = calloc(count + 64, 1);
    if (!signals || !orders) abort();
    for (size_t i = 0; i < count; i++) signals[i] = (struct signal){.route = random_below(4096), .serial = i};
    for (size_t i = 0; i < count + 64; i++) orders[i] = random_below(4);
    uint64_t total = 0;
    for (size_t tick = 0; tick < 70000; tick++)
        total += (fixed ? set_then_seal : set_and_seal)(signals, orders + tick % 64, count);
    print_result(total);
    free(signals);
    free(orders);
    return 0;
}
