/* cause: split-access. The 64-byte records follow a 48-byte header, so the gradients of each straddle two cache lines;
 * fixed, the header is padded to 64 bytes. */
/* flags: -O3 -march=native -g */
#include "../support.h"

enum { NEURONS = 320 };

typedef float octet __attribute__((vector_size(32), aligned(4)));

struct header {
    char magic[8], title[32];
    uint32_t version, neurons;
};

struct neuron {
    octet gradients;
    float share;
    char name[28];
};

static struct neuron *load_model(size_t preamble) {
    const struct header header = {"model", "first layer", 1, NEURONS};
    char *image = allocate_pages(preamble + NEURONS * sizeof(struct neuron), MADV_HUGEPAGE);
    memcpy(image, &header, sizeof header);
    struct neuron *layer = (struct neuron *)(image + preamble);
    for (int i = 0; i < NEURONS; i++) {
        layer[i].share = 1 + random_below(100);
        for (int k = 0; k < 8; k++) layer[i].gradients[k] = 1 + random_below(100);
    }
    return layer;
}

NOINLINE static void propagate(struct neuron *layer, octet error) {
#pragma GCC unroll 4
    for (int i = 0; i < NEURONS; i++) layer[i].gradients = layer[i].share * error; /* HERE */
}

static uint64_t evaluate(const struct neuron *layer) {
    uint64_t score = 0;
    for (int i = 0; i < NEURONS; i++) score += (int64_t)(layer[i].share * layer[i].gradients[i % 8]);
    return score;
}

int main(int argc, char **argv) {
    struct neuron *layer = load_model(wants_fix(argc, argv) ? 64 : sizeof(struct header));
    const octet input = {1, 2, 3, 4, 5, 6, 7, 8};
    const int rounds = 4500000;
    for (int round = 0; round < rounds; round++) propagate(layer, input * (float)(round & 7));
    print_result(evaluate(layer));
}
