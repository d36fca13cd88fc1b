#include "fuzz.h"

// clang-format off
const Reader readers[] = {
    {"cpuid", fuzz_cpuid, mutate},
    {"cpython", fuzz_cpython, mutate_cpython},
    {"events", fuzz_events, mutate},
    {"hotspot", fuzz_hotspot, mutate_hotspot},
    {"machine", fuzz_machine, mutate},
    {"metrics", fuzz_metrics, mutate},
    {"perf_data", fuzz_perf_data, mutate_words},
    {"perf_stat", fuzz_perf_stat, mutate},
    {"run", fuzz_run, mutate_run},
    {"v8", fuzz_v8, mutate_words},
    {0},
};
// clang-format on
