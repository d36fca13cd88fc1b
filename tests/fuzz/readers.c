#include "fuzz.h"

const Reader readers[] = {
    {"cpuid", fuzz_cpuid},
    {"events", fuzz_events},
    {"machine", fuzz_machine},
    {"metrics", fuzz_metrics},
    {"perf_stat", fuzz_perf_stat},
    {"run", fuzz_run},
    {0},
};
