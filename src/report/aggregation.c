#include "report/aggregation.h"

#include "model/time_base.h"
#include "profile/aggregate_sample.h"
#include "profile/aggregate_wait.h"
#include "profile/call_tree.h"
#include "profile/scaling.h"
#include "profile/service.h"
#include "record/derived.h"
#include "report/kernel_frames.h"

/* A recording's main event is known only at its end, so its samples wait in the Fold. These are those of one stack
 * whose recorder said why they were in the kernel. */
typedef struct {
    const FoldedStack *stack;
    const char *name, *target;
    uint32_t kind;
    uint16_t in_kernel, is_sighting;
    Weight weight;
    double bytes; /* in all */
} Entered;

struct Aggregation {
    Fold *fold;
    Aggregator aggregator;
    GHashTable *entered;    /* a set of Entered */
    RecordedTotals *totals; /* or NULL */
    double first_wait_s, last_wait_s;
};

enum { BYTES_AN_ENTRY = 256 };

static guint entered_hash(const void *entered) {
    return hash_of_words(entered, offsetof(Entered, weight));
}

static gboolean entered_equal(const void *a, const void *b) {
    return memcmp(a, b, offsetof(Entered, weight)) == 0;
}

Aggregation *aggregation_create(Fold *fold) {
    Aggregation *aggregation = g_new(Aggregation, 1);
    *aggregation = (Aggregation){fold, .entered = g_hash_table_new_full(entered_hash, entered_equal, g_free, NULL)};
    aggregator_init(&aggregation->aggregator, NULL);
    return aggregation;
}

void aggregation_destroy(Aggregation *aggregation) {
    aggregator_deinit(&aggregation->aggregator);
    g_hash_table_unref(aggregation->entered);
    if (aggregation->totals) schema_destroy(&recorded_totals_schema, aggregation->totals);
    g_free(aggregation);
}

static Stack *stack_of_note(Aggregation *aggregation, const RecordedSample *note) {
    Recording *recording = aggregation->fold->recording;
    size_t depth = 0;
    const CodeAddress *frames = note->record->sample.ip ? recording_stack(recording, note, &depth) : NULL;
    return aggregator_stack(&aggregation->aggregator, recording_intern(recording, process_name(note->thread->process)),
                            frames, depth);
}

static void take_wait(Aggregation *aggregation, const RecordedSample *sample) {
    Recording *recording = aggregation->fold->recording;
    WaitNote *note = wait_note_read(sample->record->sample.raw);
    if (note && !note->stuck && note->running_ns >= 0 && note->idle_ns >= 0) {
        recording_intern(recording, note->call);
        recording_intern(recording, note->target);
        aggregate_wait(&aggregation->aggregator, sample->thread, stack_of_note(aggregation, sample), note,
                       sample->period * 1e-9, 0, 0);
        aggregation->last_wait_s = sample->record->time * 1e-9;
        if (!(aggregation->first_wait_s > 0)) aggregation->first_wait_s = aggregation->last_wait_s;
    }
    if (note) schema_destroy(&wait_note_schema, note);
}

static void take_note(void *state, NoteKind kind, const RecordedSample *note) {
    Aggregation *aggregation = state;
    if (kind == NOTE_WAIT) take_wait(aggregation, note);
    if (kind == NOTE_BRIEF)
        aggregate_brief(&aggregation->aggregator, stack_of_note(aggregation, note), note->period * 1e-9);
    if (kind == NOTE_TOTALS && !aggregation->totals)
        aggregation->totals = recorded_totals_read(note->record->sample.raw);
}

static void take_sample(void *state, const RecordedSample *sample) {
    Aggregation *aggregation = state;
    Recording *recording = aggregation->fold->recording;
    KernelEntry entry;
    bool in_kernel;
    if (perf_event_is_off_cpu(sample->event)) return take_wait(aggregation, sample);
    if (!derived_may_be_in(&sample->event->attr) || !derived_entry(sample->record->sample.raw, &entry, &in_kernel))
        return;
    const Entered wanted = {aggregation->fold->last_stack,
                            recording_intern(recording, entry.name),
                            recording_intern(recording, entry.target),
                            entry.kind,
                            in_kernel,
                            entry.is_sighting};
    Entered *entered = g_hash_table_lookup(aggregation->entered, &wanted);
    if (!entered) {
        g_hash_table_add(aggregation->entered, entered = g_memdup2(&wanted, sizeof wanted));
        recording_spend(recording, BYTES_AN_ENTRY);
    }
    weight_add(&entered->weight, (Weight){1, MIN(sample->period, (uint64_t)JSON_MAX_INTEGER)});
    entered->bytes += entry.bytes;
}

const RecordingVisitor aggregation_visitor = {.sample = take_sample, .note = take_note};

static Stack *stack_of_folded(Aggregator *aggregator, const FoldedStack *folded) {
    CodeAddress frames[RECORDING_MOST_FRAMES];
    size_t depth = 0;
    for (size_t i = first_frame_of_user(folded); i < folded_depth(folded); i++)
        frames[depth++] = folded_frame(folded, i)->address;
    return aggregator_stack(aggregator, folded->command, frames, depth);
}

/* `told` is NULL where only the kernel's frames can say. They also name a call whose number is not in the code. */
static void add_samples(Aggregator *aggregator, const FoldedStack *folded, const Entered *told, Weight weight,
                        double unit_s) {
    Stack *stack = stack_of_folded(aggregator, folded);
    KernelEntry entry = {0};
    const bool entered = kernel_frames_entry(folded, stack->roles, &entry) || told;
    if (told)
        entry = (KernelEntry){told->kind,
                              told->name
                                  ?: told->kind == entry.kind ? entry.name
                                                              : NULL,
                              told->target, told->bytes / weight.samples, told->is_sighting};
    aggregate_time(aggregator, stack,
                   &(SampleGroup){weight.samples, weight.period * unit_s, told ? told->in_kernel : folded->in_kernel,
                                  entered ? &entry : NULL});
}

static int heavier_first(const void *a, const void *b) {
    return larger_first((*(FoldedStack *const *)a)->weight.period, (*(FoldedStack *const *)b)->weight.period);
}

/* The heaviest go first, since an Aggregator that is full cuts stacks short. */
static void add_fold(Aggregation *aggregation, double unit_s) {
    Aggregator *aggregator = &aggregation->aggregator;
    g_autoptr(GHashTable) told = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    FOR_EACH_VALUE (const Entered, entered, aggregation->entered) {
        if (!fold_is_programs(aggregation->fold, entered->stack)) continue;
        add_samples(aggregator, entered->stack, entered, entered->weight, unit_s);
        Weight *sum = g_hash_table_lookup(told, entered->stack);
        if (!sum) g_hash_table_insert(told, (void *)entered->stack, sum = g_new0(Weight, 1));
        weight_add(sum, entered->weight);
    }
    g_autoptr(GPtrArray) stacks = g_ptr_array_new();
    FOR_EACH (FoldedStack, stack, aggregation->fold->stacks)
        if (fold_is_programs(aggregation->fold, stack)) g_ptr_array_add(stacks, stack);
    g_ptr_array_sort(stacks, heavier_first);
    FOR_EACH (const FoldedStack, stack, stacks) {
        const Weight *sum = g_hash_table_lookup(told, stack) ?: &(Weight){0};
        const Weight rest = {stack->weight.samples - sum->samples, stack->weight.period - sum->period};
        if (rest.samples) add_samples(aggregator, stack, NULL, rest, unit_s);
    }
}

/* Where the kernel was not sampled, its time is what the threads ran for beyond their samples. */
static CpuTimes times_from_notes(const Aggregation *aggregation, const Run *run) {
    const Aggregator *aggregator = &aggregation->aggregator;
    const double user_s = aggregator->user_s + aggregator->crossing_s + aggregator->brief_s;
    const double kernel_s = aggregator->kernel_s - aggregator->crossing_s;
    const bool sees_kernel = run->report->has_kernel || kernel_s > 0;
    return (CpuTimes){fmax(run->profile->window_s, aggregation->last_wait_s - aggregation->first_wait_s),
                      user_s,
                      sees_kernel ? kernel_s : fmax(aggregator->running_s - user_s, 0),
                      NAN,
                      {NAN, NAN, NAN, NAN}};
}

static Scales scale_by_totals(Aggregation *aggregation, bool sees_kernel, Run *run) {
    const RecordedTotals *totals = aggregation->totals;
    Profile *profile = run->profile;
    CpuTimes times =
        isnan(totals->times.user_s + totals->times.kernel_s) ? times_from_notes(aggregation, run) : totals->times;
    times.window_s = totals->times.window_s;
    profile->serial_s = totals->serial_s;
    profile->parallel_s = totals->parallel_s;
    profile->observer_s = totals->observer_s;
    profile->cpus = totals->cpus;
    FOR_EACH (const ProcessUse, use, totals->processes)
        g_ptr_array_add(run->processes, schema_copy(&process_use_schema, use));
    FOR_EACH (const char, problem, totals->runtime_problems) texts_add(profile->runtime_problems, "%s", problem);
    const Coverage coverage = {sees_kernel, totals->sees_brief, totals->left_alone, (int)totals->cpus};
    return scale_to_cpu_times(&times, &aggregation->aggregator, coverage, profile);
}

/* For part of a recording, or one that was cut short. Without the CPUs that there were, it cannot be told what a wait
 * for one, or for a lock while others ran, has cost. */
static Scales scale_by_notes(Aggregation *aggregation, bool sees_kernel, Run *run) {
    const CpuTimes times = times_from_notes(aggregation, run);
    Scales scales =
        scale_to_cpu_times(&times, &aggregation->aggregator, (Coverage){sees_kernel, true, .cpus = 1}, run->profile);
    scales.idle = 1;
    scales.locked_out = 0;
    run->profile->blocked_s = aggregation->aggregator.idle_s;
    run->profile->ready_s = NAN;
    return scales;
}

static Scales scale_with_waits(Aggregation *aggregation, Run *run) {
    Aggregator *aggregator = &aggregation->aggregator;
    const bool sees_kernel = run->report->has_kernel || aggregator->kernel_s - aggregator->crossing_s > 1e-9;
    const bool is_whole = aggregation->totals && recording_is_whole(aggregation->fold->recording);
    g_ptr_array_set_size(run->profile->threads, 0);
    const Scales scales = (is_whole ? scale_by_totals : scale_by_notes)(aggregation, sees_kernel, run);
    if (aggregator->serves && (!aggregation->totals || aggregation->totals->outlived))
        set_idleness_apart(aggregator, &scales, run->profile);
    if (!run->report->has_seconds) run->report->seconds_source = SOURCE_SAMPLED;
    run->report->has_kernel = run->report->has_seconds = true;
    run->user_s = run->profile->own_s;
    run->kernel_s = run->profile->kernel_s;
    return scales;
}

static void describe_program(Aggregation *aggregation, const Scales *scales, Run *run) {
    const RecordingTotals totals = recording_totals(aggregation->fold->recording);
    run->elapsed_s = run->profile->window_s;
    run->call_tree = summarise_calls(&aggregation->aggregator, scales);
    if (!recording_is_whole(aggregation->fold->recording)) return;
    run->report->is_whole_run = aggregation->totals && !aggregation->totals->outlived;
    run->profile->thread_count = totals.threads;
    run->profile->process_count = totals.processes;
}

/* An event that stands for no time went through the Aggregator as seconds. */
static void restore_periods(const GPtrArray *places, double unit_s, bool is_time) {
    FOR_EACH (HotPlace, place, places) {
        place->period = unit_s > 0 ? round(place->seconds / unit_s) : NAN;
        if (!is_time) place->seconds = NAN;
    }
}

static void complete_modules(const Fold *fold, bool is_time, const Profile *profile) {
    g_autoptr(GHashTable) by_path = g_hash_table_new(g_str_hash, g_str_equal);
    FOR_EACH_VALUE (const FoldedFunction, function, fold->functions)
        g_hash_table_insert(by_path, (void *)function->library, function->code->address.module);
    FOR_EACH (ModuleUse, use, profile->modules) {
        Module *module = g_hash_table_lookup(by_path, use->path);
        use->problem = g_strdup(module ? module_problem(module) : NULL);
        if (!is_time) use->seconds = NAN, use->unoptimised_s = 0;
    }
}

/* `report` shows them with no diagnosis. */
static void set_shares(const GPtrArray *paths, const Run *run) {
    FOR_EACH (HotPath, path, paths) path->share = ratio(path->seconds, judged_seconds(run));
}

/* Folded samples have lost their times. */
static void drop_timelines(const Profile *profile) {
    g_array_set_size(profile->cpu_timeline, 0);
    FOR_EACH (ActivityUse, use, profile->activities) g_array_set_size(use->timeline, 0);
}

/* The waits of older recordings do not say which of them held the program up. Nor do seconds add up with other events.
 */
static bool keep_waits_if_fit(Aggregation *aggregation, bool is_time, const Overview *report) {
    const bool has_other_event = !is_time && report->main_event && !g_str_equal(report->main_event, PERF_OFF_CPU_EVENT);
    if (!has_other_event && (aggregation->totals || aggregation->aggregator.idle_s > 0)) return true;
    aggregator_deinit(&aggregation->aggregator);
    aggregator_init(&aggregation->aggregator, NULL);
    return false;
}

/* What the threads ran for says what a cycle stands for, better than a rate of sampling that may have changed. */
static double seconds_a_cycle(const Aggregation *aggregation, const Overview *report) {
    const CpuTimes *times = aggregation->totals ? &aggregation->totals->times : NULL;
    const double sampled_part =
        times && !report->has_kernel && times->user_s > 0 ? times->user_s / (times->user_s + times->kernel_s) : 1;
    return ratio(fmax(aggregation->aggregator.running_s - aggregation->aggregator.brief_s, 0) * fmin(sampled_part, 1),
                 report->main_period);
}

void aggregation_summarise(Aggregation *aggregation, double seconds_each, bool as_a_run, Run *run) {
    Aggregator *aggregator = &aggregation->aggregator;
    Profile *profile = run->profile;
    const bool has_waits = run->report->has_waits = keep_waits_if_fit(aggregation, !isnan(seconds_each), run->report);
    const bool is_time = has_waits || !isnan(seconds_each);
    const bool by_cycles = has_waits && !isnan(seconds_each) && run->report->seconds_source == SOURCE_ESTIMATED;
    const double unit_s = by_cycles ? seconds_a_cycle(aggregation, run->report) : is_time ? seconds_each : 1;
    if (!isnan(unit_s)) add_fold(aggregation, unit_s);
    const Scales scales = has_waits ? scale_with_waits(aggregation, run)
                                    : (Scales){1, 1, 1, .kernel_s = aggregator->kernel_s, .kernel_sampled = true};
    summarise_places(aggregator, &scales, profile);
    restore_periods(profile->functions, unit_s * scales.user, is_time);
    restore_periods(profile->lines, unit_s * scales.user, is_time);
    complete_modules(aggregation->fold, is_time, profile);
    if (!is_time) return;
    summarise_activities(aggregator, &scales, profile);
    summarise_hot_paths(aggregator, &scales, run);
    set_shares(run->hot_paths, run);
    set_shares(run->runtime_work, run);
    if (has_waits && as_a_run) describe_program(aggregation, &scales, run);
    drop_timelines(profile);
}
