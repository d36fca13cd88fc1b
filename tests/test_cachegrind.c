#include "count/cachegrind.h"

static void test_nearest_geometry(void) {
    static const struct {
        Cache real;
        SimulatedCache nearest;
    } cases[] = {
        {{.bytes = 48 * KIB, .ways = 12, .line_bytes = 64}, {48 * KIB, 12, 64}},
        {{.bytes = 36608 * KIB, .ways = 11, .line_bytes = 64}, {36 * MIB, 18, 64}},
        {{.bytes = 96 * MIB, .ways = 16, .line_bytes = 128}, {96 * MIB, 24, 128}},
        {{.bytes = UNKNOWN, .ways = UNKNOWN, .line_bytes = UNKNOWN}, {MIB, 8, 64}},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        const SimulatedCache nearest = cachegrind_nearest(&cases[i].real, MIB);
        g_assert_cmpmem(&nearest, sizeof nearest, &cases[i].nearest, sizeof nearest);
    }
}

int main(int count, char **words) {
    g_test_init(&count, &words, NULL);
    g_test_add_func("/cachegrind/nearest-geometry", test_nearest_geometry);
    return g_test_run();
}
