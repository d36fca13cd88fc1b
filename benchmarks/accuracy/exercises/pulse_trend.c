/* cause: divider. A running average divides its sum by the width of the window at every sample; fixed, it multiplies by
 * a reciprocal. */
/* flags: -O3 -march=native -ffast-math -g */
#include "../support.h"

struct monitor {
    size_t window, count;
    uint16_t *beats, *trend;
};

static uint32_t first_window(const struct monitor *monitor) {
    uint32_t sum = 0;
    for (size_t i = 0; i < monitor->window; i++) sum += monitor->beats[i];
    return sum;
}

NOINLINE static void average(const struct monitor *monitor) {
    uint32_t sum = first_window(monitor);
    for (size_t i = monitor->window; i < monitor->count; i++) {
        sum += monitor->beats[i] - monitor->beats[i - monitor->window];
        monitor->trend[i] = sum / monitor->window; /* HERE */
    }
}

/* Exact while the sum times the window is under 2^32. */
NOINLINE static void average_by_reciprocal(const struct monitor *monitor) {
    const uint64_t reciprocal = (UINT64_C(1) << 32) / monitor->window + 1;
    uint32_t sum = first_window(monitor);
    for (size_t i = monitor->window; i < monitor->count; i++) {
        sum += monitor->beats[i] - monitor->beats[i - monitor->window];
        monitor->trend[i] = sum * reciprocal >> 32;
    }
}

int main(int argc, char **argv) {
    const bool fixed = wants_fix(argc, argv);
    struct monitor monitor = {.count = 30000};
    monitor.beats = calloc(monitor.count, sizeof *monitor.beats);
    monitor.trend = calloc(monitor.count, sizeof *monitor.trend);
    if (!monitor.beats || !monitor.trend) abort();
    for (size_t i = 0; i < monitor.count; i++) monitor.beats[i] = 600 + random_below(500);
    uint64_t total = 0;
    for (size_t view = 0; view < 13000; view++) {
        monitor.window = configured(10 + view % 50);
        if (fixed)
            average_by_reciprocal(&monitor);
        else
            average(&monitor);
        total += monitor.trend[100 + view];
    }
    print_result(total);
    free(monitor.beats);
    free(monitor.trend);
    return 0;
}
