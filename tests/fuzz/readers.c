#include "fuzz.h"

// clang-format off
const Reader readers[] = {
    {"bash", fuzz_bash, mutate_hotspot},
    {"cpuid", fuzz_cpuid, mutate},
    {"cpython", fuzz_cpython, mutate_cpython},
    {"events", fuzz_events, mutate},
    {"go", fuzz_go, mutate_hotspot},
    {"hotspot", fuzz_hotspot, mutate_hotspot},
    {"jitdump", fuzz_jitdump, mutate_words},
    {"machine", fuzz_machine, mutate},
    {"metrics", fuzz_metrics, mutate},
    {"perf_data", fuzz_perf_data, mutate_words},
    {"perf_stat", fuzz_perf_stat, mutate},
    {"run", fuzz_run, mutate_run},
    {"v8", fuzz_v8, mutate_words},
    {0},
};
// clang-format on
