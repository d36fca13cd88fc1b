/* cause: not-vectorised. The check for an impossible reading leaves the loop early, which keeps it scalar; fixed, the
 * checks are combined and tested after the loop. */
/* flags: -O3 -march=native -g */
#include "../support.h"

enum { GENES = 3000, SAMPLES = 20, CEILING = 30000 };

struct sample {
    int16_t level[GENES];
};

NOINLINE static int distance(const struct sample *a, const struct sample *b, int genes) {
    int sum = 0;
    for (int i = 0; i < genes; i++) {
        if (a->level[i] > CEILING) return -1;  /* HERE */
        sum += abs(a->level[i] - b->level[i]); /* HERE */
    }
    return sum;
}

NOINLINE static int distance_v2(const struct sample *a, const struct sample *b, int genes) {
    int sum = 0;
    int16_t highest = 0;
    for (int i = 0; i < genes; i++) {
        highest = a->level[i] > highest ? a->level[i] : highest;
        sum += abs(a->level[i] - b->level[i]);
    }
    return highest > CEILING ? -1 : sum;
}

static uint64_t spread(const struct sample *cohort, bool revised) {
    const int genes = configured(GENES);
    uint64_t sum = 0;
    for (int i = 0; i < SAMPLES; i++)
        for (int k = 0; k < i; k++) sum += (revised ? distance_v2 : distance)(&cohort[i], &cohort[k], genes);
    return sum;
}

int main(int argc, char **argv) {
    static struct sample cohort[SAMPLES];
    for (int i = 0; i < SAMPLES; i++)
        for (int k = 0; k < GENES; k++) cohort[i].level[k] = random_below(CEILING);
    uint64_t total = 0;
    const int rounds = 2200;
    for (int round = 0; round < rounds; round++) {
        cohort[round % SAMPLES].level[round % GENES] /= 2;
        total += spread(cohort, wants_fix(argc, argv));
    }
    print_result(total);
}
