#include "bench/survey.h"

#include "base/units.h"
#include "model/costs.h"

#define SMALLEST_BYTES (64 * KIB)

typedef struct {
    bool (*measure)(Survey *survey, GError **error);
    double share; /* of the time */
    bool pinned;
} Part;

static bool allocate(Survey *survey, GError **error);

static const Part parts[] = {
    {allocate, 0.02, true},   {survey_latency, 0.34, true},  {survey_parallelism, 0.06, true}, {survey_tlb, 0.06, true},
    {survey_bandwidth, 0.38}, {survey_loaded_latency, 0.08}, {survey_transfers, 0.06},
};

static size_t largest_bytes(const MemPlan *plan) {
    return plan->request->bytes ? (size_t)plan->request->bytes : plan_dram_bytes(plan, 1);
}

static bool allocate(Survey *survey, GError **error) {
    const MemPlan *plan = survey->plan;
    plan_report(plan, 0, "taking memory");
    survey->buffer = buffer_create(largest_bytes(plan), plan->pages, plan->node, error);
    if (!survey->buffer) return false;
    survey->calibration->pages = buffer_describe_pages(survey->buffer);
    survey->reaches_dram = plan_reaches_dram(plan, survey->buffer->size, 1);
    if (!survey->reaches_dram)
        texts_add(plan->run->warnings, "DRAM was not measured: the largest buffer, of %s, is too near the caches' %s.",
                  format_bytes(survey->buffer->size).text, format_bytes(plan_last_cache_bytes(plan)).text);
    return true;
}

Chain survey_chain(const Survey *survey) {
    return chain_build(survey->buffer->bytes, (ChainShape){survey->buffer->size, LINE_BYTES, DEFAULT_WINDOW});
}

size_t survey_bytes_for_each(const Survey *survey, int threads) {
    return MIN(survey->buffer->size, plan_dram_bytes(survey->plan, threads));
}

bool survey_check(const MemPlan *plan, GError **error) {
    if (largest_bytes(plan) < SMALLEST_BYTES)
        return fail(error, "-b: the survey needs at least %s", format_bytes(SMALLEST_BYTES).text);
    return buffer_check_room(largest_bytes(plan), plan->pages, plan->node, error);
}

typedef struct {
    const Part *part;
    Survey *survey;
    GError **error;
    bool ok;
} Errand;

static void run_part(void *context) {
    Errand *errand = context;
    errand->ok = errand->part->measure(errand->survey, errand->error);
}

bool survey_run(MemPlan *plan, GError **error) {
    Calibration *calibration = plan->run->calibration = schema_create(&calibration_schema);
    calibration->cpu = plan->cpu;
    calibration->cpus = cpus_to_list(plan->cpus);
    Survey survey = {plan, calibration, plan->run->charts};
    Errand errand = {.survey = &survey, .error = error, .ok = true};
    plan->to = 0;
    for (errand.part = parts; errand.ok && errand.part < parts + G_N_ELEMENTS(parts); errand.part++) {
        plan->from = plan->to;
        plan->to += errand.part->share;
        survey.seconds = errand.part->share * (plan->request->seconds ?: SURVEY_SECONDS);
        if (!errand.part->pinned)
            run_part(&errand);
        else if (!cpus_call_on(plan->cpu, run_part, &errand))
            errand.ok = fail(error, "cannot pin a thread to CPU %d", plan->cpu);
    }
    buffer_destroy(survey.buffer);
    return errand.ok;
}
