/* cause: none. Each room follows a floating-point recurrence, but 1024 rooms advance together in vector registers. */
/* flags: -O3 -g -mavx2 -mfma */
#include "../support.h"

enum { ROOMS = 1024, ROUNDS = 8000000 };

struct building {
    _Alignas(64) float temperature[ROOMS + 16];
    float leakage[ROOMS + 16], heating[ROOMS + 16];
};

NOINLINE static void advance(struct building *b, float outside) {
    for (int i = 0; i < ROOMS; i++) {
        const float gap = outside - b->temperature[i];
        const float draught = b->leakage[i] * (1 + gap * gap * 0.001f);
        b->temperature[i] += gap * draught + b->heating[i];
    }
}

int main(void) {
    static struct building building;
    for (int i = 0; i < ROOMS; i++) {
        building.temperature[i] = 18;
        building.leakage[i] = 0.01f + random_below(100) * 1e-4f;
        building.heating[i] = 0.2f + random_below(100) * 1e-3f;
    }
    for (int minute = 0; minute < ROUNDS; minute++) advance(&building, 2 + minute % 1024 * 0.01f);
    uint64_t total = 0;
    for (int i = 0; i < ROOMS; i++) total += (uint64_t)building.temperature[i];
    print_result(total);
}
