/* The single tests: MLC's modes, and the tuned kernels. */
#pragma once

#include "bench/load_generator.h"
#include "bench/plan.h"

typedef struct {
    bool (*check)(const MemPlan *plan, GError **error); /* for what it needs; measures nothing */
    bool (*run)(const MemPlan *plan, MemoryTest *test, GError **error);
} TestSteps;

extern const TestSteps idle_latency_test, latency_matrix_test, c2c_latency_test, peak_injection_test,
    max_bandwidth_test, bandwidth_matrix_test, loaded_latency_test, kernel_test;

/* What they share. */

double test_seconds(const MemPlan *plan);

ChainShape test_chain_shape(const MemPlan *plan);
bool test_check_chain(const MemPlan *plan, GError **error);

/* Notes the pages that a buffer got. Where buffers differ, it lists each kind. */
void test_note_pages(MemoryTest *test, const Buffer *buffer);

/* Tunes a kernel for a third of the time, measures it, and adds the result to a list of Bandwidth. */
Bandwidth *test_kernel(GPtrArray *bandwidths, LoadGenerator *generator, const NamedMix *kernel, const Traffic *traffic,
                       Freedom freedom, double seconds);

/* Adds a chart of latency against bandwidth from a list of MemoryResult. */
Chart *chart_loaded_latency(GPtrArray *charts, const GPtrArray *results);
