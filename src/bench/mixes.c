#include "bench/mixes.h"

const NamedMix named_kernels[] = {
    {"load", {1, 0}}, {"store", {0, 1}}, {"copy", {1, 1}}, {"triad", {2, 1}}, {"vector-triad", {3, 1}},
};

const NamedMix mlc_mixes[] = {
    {"ALL Reads", {1, 0}},
    {"3:1 Reads-Writes", {2, 1}, 3},
    {"2:1 Reads-Writes", {1, 1}, 2},
    {"1:1 Reads-Writes", {0, 1}, 5},
    {"Stream-triad like", {2, 1, true}, 10},
    {"3:2 Reads-Writes", {1, 2}, 4},
    {"ALL NT Writes", {0, 1, true}, 6},
    {"2:1 Reads-NT Writes", {2, 1, true}, 7},
    {"1:1 Reads-NT Writes", {1, 1, true}, 8},
    {"3:1 Reads-NT Writes", {3, 1, true}, 9},
    {"3:1 Reads-Writes", {2, 1}, 11},
    {"4:1 Reads-Writes", {3, 1}, 12},
    {"9:1 Reads-Writes", {8, 1}, 19},
    {0},
};
