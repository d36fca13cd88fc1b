/* `cpuwhy mem` with no mode: every limit of the memory system, in a few seconds. */
#pragma once

#include "bench/chain.h"
#include "bench/plan.h"

#define SURVEY_SECONDS 12.0

bool survey_check(const MemPlan *plan, GError **error);

/* Fills the Run's calibration and charts. */
bool survey_run(MemPlan *plan, GError **error);

/* What its parts share. */

typedef struct {
    const MemPlan *plan;
    Calibration *calibration;
    GPtrArray *charts;
    Buffer *buffer; /* of the largest size, beside the plan's CPU */
    bool reaches_dram;
    double seconds; /* for the present part */
} Survey;

/* These run on the plan's CPU. */
bool survey_latency(Survey *survey, GError **error);
bool survey_parallelism(Survey *survey, GError **error);
bool survey_tlb(Survey *survey, GError **error);

/* These start threads of their own. */
bool survey_bandwidth(Survey *survey, GError **error);
bool survey_loaded_latency(Survey *survey, GError **error);
bool survey_transfers(Survey *survey, GError **error);

/* A ring through the whole of the survey's buffer. */
Chain survey_chain(const Survey *survey);

/* For each thread, when so many stream from DRAM. */
size_t survey_bytes_for_each(const Survey *survey, int threads);

#define TRIALS_METHOD "The median of the trials, and the 10th to 90th percentiles."
