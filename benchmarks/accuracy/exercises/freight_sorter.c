/* cause: none. The test on each parcel depends on the data, but oversize parcels come in one long run, so it is
 * predicted well. */
#include "../support.h"

enum { PARCELS = 4000, ROUNDS = 350000 };

typedef struct {
    uint16_t weight, zone;
} Parcel;

static int by_weight(const void *a, const void *b) {
    return ((const Parcel *)a)->weight - ((const Parcel *)b)->weight;
}

NOINLINE static uint64_t route(const Parcel *parcels, unsigned limit, uint16_t *oversize) {
    uint64_t postage = 0;
    for (int i = 0; i < PARCELS; i++) {
        if (parcels[i].weight > limit)
            *oversize++ = i;
        else
            postage += (parcels[i].weight >> 4) * parcels[i].zone + 90;
    }
    return postage;
}

int main(void) {
    static Parcel parcels[PARCELS];
    static uint16_t oversize[PARCELS];
    for (int i = 0; i < PARCELS; i++) parcels[i] = (Parcel){random_below(30000), 1 + random_below(8)};
    qsort(parcels, PARCELS, sizeof *parcels, by_weight);
    uint64_t total = 0;
    for (int round = 0; round < ROUNDS; round++) total += route(parcels, 20000 + round % 1000, oversize) + oversize[0];
    print_result(total);
}
