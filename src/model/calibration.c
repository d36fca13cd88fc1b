#include "model/calibration.h"

const char *const memory_mode_names[] = {"idle_latency",  "latency_matrix",   "peak_injection_bandwidth",
                                         "max_bandwidth", "bandwidth_matrix", "loaded_latency",
                                         "c2c_latency",   "kernel",           NULL};

SCHEMA(measured_schema, Measured, MAYBE(Measured, value), MAYBE(Measured, low), MAYBE(Measured, high),
       MAYBE(Measured, best), CHOICE(Measured, source, source_names), FIELD(Measured, reason));

#define MEASURED(Type, member) RECORD(Type, member, measured_schema)

SCHEMA(memory_level_schema, MemoryLevel, REQUIRED(MemoryLevel, name), MAYBE(MemoryLevel, bytes),
       MAYBE(MemoryLevel, exceeded_bytes), MAYBE(MemoryLevel, advertised_bytes), MEASURED(MemoryLevel, ns),
       MEASURED(MemoryLevel, cycles));

SCHEMA(bandwidth_schema, Bandwidth, REQUIRED(Bandwidth, kernel), FIELD(Bandwidth, level), FIELD(Bandwidth, threads),
       MAYBE(Bandwidth, bytes), FIELD(Bandwidth, method), MEASURED(Bandwidth, bytes_per_s),
       MEASURED(Bandwidth, bytes_per_cycle));

SCHEMA(calibration_schema, Calibration, FIELD(Calibration, machine_id), FIELD(Calibration, date),
       MAYBE(Calibration, cpu), FIELD(Calibration, cpus), FIELD(Calibration, pages),
       LIST(Calibration, levels, memory_level_schema, FEW), LIST(Calibration, bandwidths, bandwidth_schema, FEW),
       MAYBE(Calibration, load_port_bytes_per_cycle), MEASURED(Calibration, tlb_miss_ns),
       MEASURED(Calibration, tlb_miss_cycles), MEASURED(Calibration, parallelism), MEASURED(Calibration, transfer_ns));

SCHEMA(memory_result_schema, MemoryResult, FIELD(MemoryResult, name), MAYBE(MemoryResult, cpu),
       MAYBE(MemoryResult, writer_cpu), MAYBE(MemoryResult, node), MAYBE(MemoryResult, writer_node),
       MAYBE(MemoryResult, memory_node), MAYBE(MemoryResult, delay), FIELD(MemoryResult, method),
       MEASURED(MemoryResult, ns), MAYBE(MemoryResult, clocks), MEASURED(MemoryResult, bytes_per_s));

SCHEMA(memory_test_schema, MemoryTest, CHOICE(MemoryTest, mode, memory_mode_names), MAYBE(MemoryTest, buffer_bytes),
       FIELD(MemoryTest, pages), FIELD(MemoryTest, cpus), FIELD(MemoryTest, traffic), FIELD(MemoryTest, huge_pages),
       FIELD(MemoryTest, one_per_core), FIELD(MemoryTest, shared), FIELD(MemoryTest, every_cpu),
       FIELD(MemoryTest, chosen_pair), LIST(MemoryTest, results, memory_result_schema),
       LIST(MemoryTest, bandwidths, bandwidth_schema));

Measured measured_missing(const char *reason) {
    return (Measured){NAN, NAN, NAN, NAN, .reason = g_strdup(reason)};
}

const MemoryLevel *calibration_level(const Calibration *calibration, const char *name) {
    if (!calibration) return NULL;
    FOR_EACH (const MemoryLevel, level, calibration->levels)
        if (g_str_equal(level->name, name)) return level;
    return NULL;
}

const Bandwidth *calibration_bandwidth(const Calibration *calibration, const char *kernel, const char *level,
                                       bool all_threads) {
    if (!calibration) return NULL;
    FOR_EACH (const Bandwidth, bandwidth, calibration->bandwidths)
        if (g_str_equal(bandwidth->kernel, kernel) && g_strcmp0(bandwidth->level, level) == 0 &&
            (bandwidth->threads > 1) == all_threads && bandwidth->bytes_per_s.value > 0)
            return bandwidth;
    return NULL;
}
