/* cause: divider. Every timestamp is divided twice by lengths known only at run time; the fix multiplies by their
 * reciprocals. */
#include "../support.h"

enum { EVENTS = 8192, ROUNDS = 25000, MAX_CREWS = 64 };

typedef struct {
    uint32_t shift_length, crews;
    uint64_t per_shift, per_crew;
} Rota;

static Rota make_rota(uint32_t shift_length, uint32_t crews) {
    return (Rota){shift_length, crews, UINT64_MAX / shift_length + 1, UINT64_MAX / crews + 1};
}

NOINLINE static void assign(Rota rota, const uint32_t *times, uint8_t *crew) {
    for (int i = 0; i < EVENTS; i++) crew[i] = times[i] / rota.shift_length % rota.crews; /* HERE */
}

NOINLINE static void assign_scaled(Rota rota, const uint32_t *times, uint8_t *crew) {
    for (int i = 0; i < EVENTS; i++) {
        uint64_t shift = (__uint128_t)times[i] * rota.per_shift >> 64;
        crew[i] = (__uint128_t)(shift * rota.per_crew) * rota.crews >> 64;
    }
}

int main(int argc, char **argv) {
    bool fixed = wants_fix(argc, argv);
    static uint32_t times[EVENTS];
    static uint8_t crew[EVENTS];
    for (int i = 0; i < EVENTS; i++) times[i] = random_below(2000000000);
    uint64_t total = 0;
    for (int round = 0; round < ROUNDS; round++) {
        Rota rota = make_rota(3600 + round, 3 + round % (MAX_CREWS - 3));
        (fixed ? assign_scaled : assign)(rota, times, crew);
        total += crew[round % EVENTS];
    }
    print_result(total);
}
