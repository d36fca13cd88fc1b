/* What `cpuwhy mem` measured: the limits of a machine's memory system, and the results of its single tests. */
#pragma once

#include "base/schema.h"
#include "model/source.h"

/* Of many trials. The numbers are NAN when it could not be measured. */
typedef struct {
    double value;     /* the median */
    double low, high; /* the 10th and 90th percentiles */
    double best;
    Source source;
    char *reason; /* why there is no value, or NULL */
} Measured;

/* A plateau of the curve of latency against size. */
typedef struct {
    char *name;               /* L1, L2, L3, DRAM */
    int64_t bytes;            /* the largest size tried that it holds; UNKNOWN where the curve ends first */
    int64_t exceeded_bytes;   /* the next size tried */
    int64_t advertised_bytes; /* or UNKNOWN */
    Measured ns, cycles;
} MemoryLevel;

/* Bytes are counted as the program sees them, as in STREAM: a store counts once. */
typedef struct {
    char *kernel; /* load, store, copy, triad or vector-triad */
    char *level;  /* or NULL */
    int64_t threads;
    int64_t bytes; /* for each thread, all arrays together */
    char *method;  /* the form of the kernel that was fastest */
    Measured bytes_per_s;
    Measured bytes_per_cycle; /* of one thread */
} Bandwidth;

typedef struct Calibration {
    char *machine_id; /* a digest of the hardware that it holds for */
    char *date;
    int64_t cpu; /* of the single thread */
    char *cpus;  /* of all threads */
    char *pages;
    GPtrArray *levels;                /* MemoryLevel, nearest first */
    GPtrArray *bandwidths;            /* Bandwidth */
    double load_port_bytes_per_cycle; /* as published for the core, at the width measured; NAN if unknown */
    Measured tlb_miss_ns, tlb_miss_cycles;
    Measured parallelism; /* misses to DRAM that one core has in flight at once */
    Measured transfer_ns; /* of a modified line to another core; the spread is over pairs of cores */
} Calibration;

typedef enum {
    TEST_IDLE_LATENCY,
    TEST_LATENCY_MATRIX,
    TEST_PEAK_INJECTION_BANDWIDTH,
    TEST_MAX_BANDWIDTH,
    TEST_BANDWIDTH_MATRIX,
    TEST_LOADED_LATENCY,
    TEST_C2C_LATENCY,
    TEST_KERNEL,
    TEST_COUNT,
} MemoryMode;

extern const char *const memory_mode_names[];

/* A line or a cell of a test's output. What does not apply is NULL, UNKNOWN or NAN. */
typedef struct {
    char *name;                /* of a mix of traffic; or in c2c_latency, one of the four below */
    int64_t cpu, writer_cpu;   /* of the timed thread; of the one that it takes lines from */
    int64_t node, writer_node; /* of those threads */
    int64_t memory_node;
    int64_t delay;
    char *method;
    Measured ns;
    double clocks;        /* the median, at the base frequency */
    Measured bytes_per_s; /* as memory sees them: an ordinary store counts as a read and a write */
} MemoryResult;

#define C2C_CLEAN "HIT"
#define C2C_MODIFIED "HITM"
#define C2C_WRITER_HOMED "HITM, homed with the writer"
#define C2C_READER_HOMED "HITM, homed with the reader"

typedef struct {
    MemoryMode mode;
    int64_t buffer_bytes;
    char *pages;                                                   /* that it really got */
    char *cpus;                                                    /* that made traffic, or NULL */
    char *traffic;                                                 /* its mix, or NULL */
    bool huge_pages, one_per_core, shared, every_cpu, chosen_pair; /* as asked for */
    GPtrArray *results;                                            /* MemoryResult */
    GPtrArray *bandwidths;                                         /* Bandwidth, in a test of kernels */
} MemoryTest;

extern const Schema memory_level_schema, bandwidth_schema, calibration_schema, memory_result_schema, memory_test_schema;

/* No value, for this reason. */
Measured measured_missing(const char *reason);

/* Both are NULL when there is no such figure, or no calibration. */
const MemoryLevel *calibration_level(const Calibration *calibration, const char *name);
const Bandwidth *calibration_bandwidth(const Calibration *calibration, const char *kernel, const char *level,
                                       bool all_threads);
