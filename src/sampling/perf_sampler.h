/* Timer samples through perf events, which never stop the program. */
#pragma once

#include "process/process_table.h"
#include "sampling/sample.h"

typedef struct PerfSampler PerfSampler;

/* Follows these threads and all that they start. Mappings are followed from their next exec, or else from now; samples
 * begin with perf_sampler_start, or with that exec if `sample_at_once`. NULL, with errno, if perf events are refused.
 */
PerfSampler *perf_sampler_open(const GArray *threads, bool from_exec, bool sample_at_once, size_t stack_bytes);
void perf_sampler_close(PerfSampler *sampler);

void perf_sampler_start(PerfSampler *sampler);

/* Short runs need many samples a second; long ones need a low cost. */
void perf_sampler_slow_down(PerfSampler *sampler);

double perf_sampler_period_s(const PerfSampler *sampler);
bool perf_sampler_sees_kernel(const PerfSampler *sampler);
int64_t perf_sampler_lost(const PerfSampler *sampler);

/* Applies what has happened to the program, and hands over the samples, all in order of time. */
void perf_sampler_drain(PerfSampler *sampler, Program *program, SampleHandler handle, void *context);
