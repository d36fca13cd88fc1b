/* cpuwhy diff of commands: times them all, and explains the gap between the two that are furthest apart. */
#include "base/units.h"
#include "diagnose/diff/compare.h"
#include "diagnose/diff/gate.h"
#include "jobs/diff_growth.h"
#include "jobs/diff_lineup.h"
#include "jobs/run.h"
#include "linux/signal_forwarding.h"

#define SUGGESTIVE_GAP 0.1      /* worth a diagnosis, even where the interval leaves it open */
#define STARTUP_S 0.005         /* a run this short is mostly the start of a process */
#define STARTUP_BYTES (4 * MIB) /* a process's peak includes the copy of cpuwhy that it was before its exec */

typedef struct {
    const DiffRequest *request;
    Run *result;
    GPtrArray *lineup; /* Entrant */
    guint rivals;      /* how many neighbours in the lineup are held against one another */
    bool in_turns;
} Job;

static Entrant *entrant_at(const Job *job, guint index) {
    return job->lineup->pdata[index];
}

static bool time_together(const Job *job, GError **error) {
    g_autofree Contender *contenders = g_new(Contender, job->lineup->len);
    FOR_EACH (const Entrant, entrant, job->lineup) {
        const Side *first = entrant_at(job, entrant_index - entrant_index % job->rivals)->side;
        contenders[entrant_index] =
            (Contender){entrant_variant(entrant), entrant->side, job->rivals > 1 ? first : NULL};
    }
    return time_in_turns(contenders, job->lineup->len, &job->request->rules, job->result, error);
}

/* The cleanup is owed whatever became of the runs. */
static bool clean_up(const Entrant *entrant, bool fine, GError **error) {
    return untimed_run(entrant->cleanup, fine ? error : NULL) && fine;
}

/* One command's setup may undo another's, as when both build ./a.out, so these cannot take turns. */
static bool time_one_by_one(const Job *job, GError **error) {
    TimingRules rules = job->request->rules;
    rules.budget_s /= job->lineup->len;
    FOR_EACH (const Entrant, entrant, job->lineup) {
        if (!untimed_run(entrant->setup, error)) return false;
        const Contender alone = {entrant_variant(entrant), entrant->side};
        if (!clean_up(entrant, time_in_turns(&alone, 1, &rules, job->result, error), error)) return false;
    }
    texts_add(job->result->warnings, "Each command has its own setup or cleanup, so they ran one after another. The "
                                     "intervals leave out any change in the machine's speed between them.");
    return true;
}

/* A gate holds each against the first of its rivals; otherwise it is the best. */
static guint reference_for(const Job *job, guint index) {
    const Comparison *comparison = job->result->comparison;
    const guint first = index - index % job->rivals;
    guint best = first;
    for (guint i = first; i < first + job->rivals && isnan(comparison->limit); i++)
        if (timing_estimate(comparison, entrant_at(job, best)->side, entrant_at(job, i)->side).ratio < 1) best = i;
    return best;
}

/* Returns the one that fares worst against its reference. */
static guint rank(const Job *job) {
    Comparison *comparison = job->result->comparison;
    guint worst = job->lineup->len - 1, reference = 0;
    double worst_ratio = 0;
    FOR_EACH (Side, side, comparison->commands) {
        if (side_index % job->rivals == 0) reference = reference_for(job, side_index);
        side->reference = reference;
        side->ratio = 1;
        if (reference == side_index) continue;
        const Estimate estimate = timing_estimate(comparison, entrant_at(job, reference)->side, side);
        side->ratio = estimate.ratio, side->low = estimate.low, side->high = estimate.high;
        const Gate gate = gate_judge(estimate, comparison->limit);
        if (gate > comparison->gate || (gate == comparison->gate && side->ratio > worst_ratio))
            worst = side_index, worst_ratio = side->ratio;
        gate_set(comparison, MAX(gate, comparison->gate));
    }
    return worst;
}

static void copy_side(Side *to, const Side *from) {
    Side *copy = schema_copy(&side_schema, from);
    const Side replaced = *to;
    *to = *copy;
    *copy = replaced;
    schema_destroy(&side_schema, copy);
    /* A copy keeps only six digits. */
    g_array_append_vals(g_array_set_size(to->values, 0), from->values->data, from->values->len);
}

static Run *examine(const Job *job, const Entrant *entrant, GError **error) {
    Variant variant = entrant_variant(entrant);
    const RunOptions options = {.runs_again = true, .setup = variant_set_up_silent, .setup_context = &variant};
    int status = 0;
    if ((!job->in_turns && !untimed_run(entrant->setup, error))) return NULL;
    g_autoptr(Run) run =
        untimed_run(entrant->prepare, error) ? run_job_command(entrant->words, &options, &status, error) : NULL;
    bool fine = run && (status == 0 || entrant->side->failures || fail(error, "its extra run did not finish well")) &&
                untimed_run(entrant->conclude, error);
    if (!job->in_turns) fine = clean_up(entrant, fine, error);
    return fine ? g_steal_pointer(&run) : NULL;
}

/* Without a diagnosis the timings still stand, so a failure here is only a warning. */
static Run *examine_if(bool wanted, const Job *job, const Entrant *entrant) {
    g_autoptr(GError) error = NULL;
    Run *run = wanted && !signals_interrupted() ? examine(job, entrant, &error) : NULL;
    if (wanted && !run)
        texts_add(job->result->warnings, "'%s' was not diagnosed: %s.", entrant->side->name,
                  error ? error->message : "interrupted");
    return run ?: run_create("diff");
}

/* The times are the timed runs', and the rest is the examined run's. Its clock is kept, so cycles follow the time. */
static Totals timed_figures(const Run *examined, const Side *side) {
    Totals totals = totals_of(examined);
    const double hz = totals.cycles / totals_counted_s(&totals);
    totals.elapsed_s = side->elapsed_s;
    totals.user_s = side->user_s;
    totals.kernel_s = side->kernel_s;
    totals.cpu_s = side->user_s + side->kernel_s > 0 ? side->user_s + side->kernel_s : NAN;
    totals.cycles = hz * totals_counted_s(&totals);
    return totals;
}

static void explain_gap(const Job *job, const Entrant *first, const Entrant *second) {
    Run *result = job->result;
    const Comparison *comparison = result->comparison;
    const bool suggestive = !result->slower && fabs(log(comparison->ratio)) > log1p(SUGGESTIVE_GAP);
    if (suggestive && !comparison->gate)
        texts_add(result->warnings, "The runs %s to tell. More --runs or a longer --budget narrow the interval.",
                  isnan(comparison->low) ? "are too few" : "vary too much");
    if (comparison_is_by(comparison, BY_MEMORY) || comparison_is_by(comparison, BY_INSTRUCTIONS)) return;
    const bool diagnosed = (result->slower || suggestive) && !job->request->time_only;
    g_autoptr(Run) a = examine_if(diagnosed, job, first);
    g_autoptr(Run) b = examine_if(diagnosed, job, second);
    Totals totals[2] = {timed_figures(a, first->side), timed_figures(b, second->side)};
    const bool by_cpu = comparison_is_by(comparison, BY_CPU_TIME);
    if (by_cpu) totals[0].elapsed_s = totals[1].elapsed_s = NAN;
    /* A harness runs for a set time, so the slower side's totals are brought to the same amount of work. */
    const double measured = by_cpu ? totals[1].cpu_s / totals[0].cpu_s : totals[1].elapsed_s / totals[0].elapsed_s;
    totals_scale(&totals[1], comparison->ratio / measured);
    compare_timed(result, &totals[0], &totals[1]);
}

static void warn_of_startup(const Job *job) {
    const Comparison *comparison = job->result->comparison;
    double least = INFINITY;
    FOR_EACH (const Side, side, comparison->commands) least = fmin(least, side->value);
    const bool shell = g_strcmp0(job->request->shell, "none") != 0;
    if (g_str_has_suffix(comparison->measure, " time") && least < STARTUP_S && !comparison->growth->len)
        texts_add(job->result->warnings, "A run of under %s is mostly the start of a process%s.",
                  format_seconds(STARTUP_S).text, shell ? " and of a shell, which -N leaves out" : "");
    if (comparison_is_by(comparison, BY_MEMORY) && least < STARTUP_BYTES)
        texts_add(job->result->warnings, "A peak of under %s is mostly what any process starts with.",
                  format_bytes(STARTUP_BYTES).text);
}

static void conclude(const Job *job) {
    Comparison *comparison = job->result->comparison;
    const guint worst = rank(job);
    const bool pair = job->lineup->len == 2;
    const Entrant *second = entrant_at(job, pair ? 1 : worst),
                  *first = entrant_at(job, pair ? 0 : second->side->reference);
    copy_side(&comparison->a, first->side);
    if (job->lineup->len == 1) return;
    copy_side(&comparison->b, second->side);
    timing_conclude(job->result);
    explain_gap(job, first, second);
}

static bool run_all(const Job *job, GError **error) {
    const Entrant *first = entrant_at(job, 0);
    if (job->in_turns && !untimed_run(first->setup, error)) return false;
    const bool timed = job->in_turns ? time_together(job, error) : time_one_by_one(job, error);
    if (timed) conclude(job);
    return job->in_turns ? clean_up(first, timed, error) : timed;
}

Run *diff_commands(char *const *commands, const DiffRequest *request, GError **error) {
    g_autoptr(Run) result = comparison_create(NULL, NULL);
    result->comparison->higher_is_better = request->higher_is_better;
    result->comparison->limit = request->limit;
    g_autoptr(GPtrArray) lineup = lineup_create(commands, request, result->comparison, error);
    if (!lineup || !gauge_check(&(Gauge){request->rules.measure}, error)) return NULL;
    if (lineup->len == 1 && !isnan(request->limit)) return fail(error, "--fail-if-slower needs two commands"), NULL;
    const guint count = g_strv_length((char **)commands);
    const Job job = {request, result, lineup, count > 1 ? count : lineup->len, lineup_shares_setup(lineup)};
    if (!run_all(&job, error)) return NULL;
    diff_add_growth(result, commands, request->scan);
    warn_of_startup(&job);
    return g_steal_pointer(&result);
}
