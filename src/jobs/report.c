#include "jobs/report.h"

#include "formats/perf_data/attr.h"
#include "report/aggregation.h"
#include "report/fold_profile.h"
#include "report/table.h"

enum { USUAL_ROWS = 2000, MOST_ROWS = 100000 };

typedef struct {
    const ReportRequest *request;
    Recording *recording;
    const PerfFile *file;
    Fold *fold;
    Aggregation *aggregation; /* NULL unless the whole Run is wanted */
    Run *run;
    const PerfEvent *main; /* NULL when there are no samples */
    double seconds_each;   /* that a period of 1 of the main event stands for, or NAN */
    bool periods_are_equal;
} Job;

static ReportKeys keys_of(const ReportRequest *request) {
    return request->sort.count ? request->sort : (ReportKeys){{BY_FUNCTION}, 1};
}

static unsigned key_bits(const ReportRequest *request) {
    const ReportKeys sort = keys_of(request);
    unsigned bits = 0;
    for (int i = 0; i < sort.count; i++) bits |= 1U << sort.keys[i];
    return bits;
}

static bool asks_for_view(const ReportRequest *request) {
    for (size_t i = 0; request->views_asked && request->views[i]; i++)
        if (request->views_asked[i]) return true;
    return false;
}

static bool asks_for_calls(const ReportRequest *request) {
    return request->callers || request->callees || request->tree;
}

static bool wants_tables(const ReportRequest *request) {
    return !asks_for_view(request) && !asks_for_calls(request) && !request->events;
}

/* A thread or a CPU has no callers. */
static bool wants_children(const ReportRequest *request) {
    return wants_tables(request) && !request->no_children &&
           key_bits(request) & (1 << BY_FUNCTION | 1 << BY_LINE | 1 << BY_LIBRARY);
}

static bool wants_call_stacks(const ReportRequest *request) {
    return request->whole || request->print_folded || asks_for_calls(request);
}

static void describe_file(const Job *job) {
    const PerfFile *file = job->file;
    Overview *report = job->run->report = schema_create(&overview_schema);
    report->file = g_strdup(recording_label(job->recording));
    report->host = g_strdup(file->host);
    report->kernel = g_strdup(file->release);
    report->arch = g_strdup(file->arch);
    report->cpu = g_strdup(file->cpu_name);
    report->lists_events = job->request->events;
    bool is_programs = false;
    FOR_EACH (const char, word, file->command) {
        g_ptr_array_add(report->recorder, g_strdup(word));
        if (is_programs) g_ptr_array_add(job->run->command, g_strdup(word));
        is_programs |= g_str_equal(word, "--");
    }
    FOR_EACH (const PerfEvent, event, file->events)
        *(EventDescription *)schema_append(report->events, &event_description_schema) =
            (EventDescription){g_strdup(event->name), perf_attr_text(&event->attr)};
}

static void describe_samples(const Job *job) {
    const RecordingTotals totals = recording_totals(job->recording);
    Run *run = job->run;
    Profile *profile = run->profile = schema_create(&profile_schema);
    profile->method = METHOD_PERF;
    profile->no_replay = g_strdup("a recording holds only samples");
    profile->lost_samples = totals.lost;
    FOR_EACH (const PerfEvent, event, job->file->events) {
        const Weight weight = fold_event(job->fold, event)->weight;
        *(SampledEvent *)schema_append(profile->events, &sampled_event_schema) =
            (SampledEvent){g_strdup(event->name), weight.samples, weight.period};
    }
    if (!totals.first_ns) return;
    run->report->first_s = totals.first_ns * 1e-9;
    run->report->last_s = totals.last_ns * 1e-9;
    run->elapsed_s = profile->window_s = (totals.last_ns - totals.first_ns) * 1e-9;
    profile->start_s = (totals.first_ns - MIN(totals.start_ns, totals.first_ns)) * 1e-9;
}

/* 0 for an event that cannot be the main one. */
static int fitness(const Job *job, const PerfEvent *event) {
    if (job->request->event && !perf_event_is_named(event, job->request->event)) return 0;
    if (!fold_event(job->fold, event)->weight.samples) return 0;
    return perf_event_rank(event);
}

static bool refuse_event(const Job *job, GError **error) {
    g_autoptr(GString) names = g_string_new(NULL);
    FOR_EACH (const PerfEvent, event, job->file->events)
        if (fold_event(job->fold, event)->weight.samples)
            g_string_append_printf(names, "%s%s", names->len ? ", " : "; it has samples of ", event->name);
    return fail(error, "%s has no samples of %s%s", job->run->report->file, job->request->event, names->str);
}

/* At a set frequency the kernel keeps adjusting a counter's period, so that each sample takes about the same time. It
 * starts from 1, and the effective number of samples gives that first burst no weight. */
static void weigh_main_events(Job *job) {
    Overview *report = job->run->report;
    double samples = 0, squares = report->main_period = 0;
    FOR_EACH (const PerfEvent, event, job->file->events) {
        FoldedEvent *folded = fold_event(job->fold, event);
        if (!(folded->is_main = perf_events_are_twins(job->main, event) && fitness(job, event))) continue;
        report->main_period += folded->weight.period;
        if (!job->request->relative) report->filtered_period += recording_filtered_period(job->recording, event);
        samples += folded->weight.samples;
        squares += folded->squared_periods;
        report->has_stacks |= folded->has_stacks;
    }
    const struct perf_event_attr *attr = &job->main->attr;
    report->main_event = g_strdup(job->main->name);
    report->effective_samples = ratio(report->main_period * report->main_period, squares);
    job->periods_are_equal = report->effective_samples > samples * (1 - 1e-7);
    report->has_kernel = !attr->exclude_kernel;
    report->seconds_source = perf_event_is_clock(job->main) ? SOURCE_SAMPLED : SOURCE_ESTIMATED;
    if (perf_event_is_clock(job->main))
        job->seconds_each = 1e-9;
    else if (perf_event_counts_cycles(job->main) && attr->freq && attr->sample_freq &&
             attr->sample_type & PERF_SAMPLE_PERIOD)
        job->seconds_each = ratio(report->effective_samples / attr->sample_freq, report->main_period);
    report->has_seconds = !isnan(job->seconds_each);
}

static bool choose_main_event(Job *job, GError **error) {
    FOR_EACH (const PerfEvent, event, job->file->events)
        if (fitness(job, event) > (job->main ? fitness(job, job->main) : 0)) job->main = event;
    if (job->main) weigh_main_events(job);
    return job->main || !job->request->event || refuse_event(job, error);
}

static void warn_of_range(const Job *job) {
    const RecordingTotals totals = recording_totals(job->recording);
    const ReportTime *time = &job->request->time;
    const bool is_by_clock = time->given && !time->by_share && !time->range.relative;
    if (!totals.start_ns || !time->given || (totals.samples && (totals.left_out || !is_by_clock))) return;
    texts_add(job->run->warnings,
              "--time takes in %s of the samples, which run from %.6f to %.6f on the recording's "
              "clock. With units, as in 2s,5s, it counts from the first.",
              totals.samples ? "all" : "none", totals.start_ns * 1e-9, totals.end_ns * 1e-9);
}

static bool check_request(const Job *job, GError **error) {
    const ReportRequest *request = job->request;
    const char *file = job->run->report->file;
    if (request->time.given && job->file->events->len &&
        !(((PerfEvent *)job->file->events->pdata[0])->attr.sample_type & PERF_SAMPLE_TIME))
        return fail(error, "%s does not say when its samples were taken: record with -T", file);
    if (!job->main) return true;
    if (key_bits(request) & 1 << BY_CPU && !fold_event(job->fold, job->main)->has_cpus)
        return fail(error, "%s does not say which CPU its samples are from: perf records that with --sample-cpu", file);
    if (!job->run->report->has_stacks && asks_for_calls(request))
        return fail(error, "%s has no call stacks: record with -g", file);
    if (!job->run->report->has_stacks && ((request->children && !request->every_row) || request->print_folded))
        texts_add(job->run->warnings, "The recording has no call stacks. Record with -g to get them.");
    return true;
}

static bool tabulate(const Job *job, GError **error) {
    const ReportRequest *request = job->request;
    Overview *report = job->run->report;
    const ReportKeys sort = keys_of(request);
    for (int i = 0; i < sort.count; i++) texts_add(report->keys, "%s", overview_key_names[sort.keys[i]]);
    report->children_first = request->children && report->has_stacks && wants_children(request);
    report->least_share = request->least_share;
    g_autoptr(GPtrArray) events = g_ptr_array_new();
    FOR_EACH (PerfEvent, event, job->file->events)
        if ((fitness(job, event) && !perf_event_is_off_cpu(event)) || event == job->main)
            g_ptr_array_add(events, event);
    const RowsRequest rows = {key_bits(request),      wants_children(request),
                              report->children_first, request->every_row ? MOST_ROWS : USUAL_ROWS,
                              request->inlines,       !request->relative};
    return fold_tabulate(job->fold, events, &rows, report->tables, error);
}

static bool trace_calls(const Job *job, GError **error) {
    const ReportRequest *request = job->request;
    Overview *report = job->run->report;
    const bool in_ns = perf_event_is_clock(job->main) || perf_event_is_off_cpu(job->main);
    const CallMeasure measure = in_ns ? (CallMeasure){"s", 1e-9} : (CallMeasure){job->main->name, 1};
    g_autoptr(GPtrArray) stacks = fold_by_function(job->fold);
    if (request->callers && !(report->callers = calls_around(stacks, request->callers, true, measure, error)))
        return false;
    if (request->callees && !(report->callees = calls_around(stacks, request->callees, false, measure, error)))
        return false;
    if ((request->whole && !job->run->call_tree) || request->tree)
        job->run->call_tree = calls_from_roots(stacks, measure);
    report->shows_tree = request->tree && !request->from_leaves;
    if (request->tree && request->from_leaves && !report->callers)
        report->callers = calls_around(stacks, NULL, true, measure, NULL);
    report->fractal = request->fractal;
    report->least_share = request->least_share;
    if (request->print_folded && request->folded_style.value)
        calls_print_by_command(stacks, request->folded_style, request->print_folded, request->context);
    else if (request->print_folded)
        calls_print_folded(stacks, job->periods_are_equal, request->print_folded, request->context);
    return true;
}

static bool sum_up(Job *job, GError **error) {
    const ReportRequest *request = job->request;
    describe_file(job);
    describe_samples(job);
    recording_warn(job->recording, job->run->warnings);
    warn_of_range(job);
    if (!choose_main_event(job, error) || !check_request(job, error)) return false;
    fold_name_functions(job->fold);
    if (job->main) fold_summarise(job->fold, job->seconds_each, job->run);
    if (job->aggregation) aggregation_summarise(job->aggregation, job->seconds_each, request->as_a_run, job->run);
    if (!job->main) return true;
    return (!wants_tables(request) || tabulate(job, error)) && (!wants_call_stacks(request) || trace_calls(job, error));
}

static GArray *begin_visits(const Job *job) {
    const ReportRequest *request = job->request;
    GArray *visits = g_array_new(false, false, sizeof(RecordingVisit));
    g_array_append_vals(visits, &(RecordingVisit){&fold_visitor, job->fold}, 1);
    if (job->aggregation) g_array_append_vals(visits, &(RecordingVisit){&aggregation_visitor, job->aggregation}, 1);
    const bool takes_defaults = wants_tables(request) && !request->print_folded && !request->event;
    for (size_t i = 0; request->views && request->views[i]; i++) {
        const RecordingVisitor *view = request->views[i];
        if ((request->views_asked && request->views_asked[i]) ||
            (takes_defaults && view->by_default && view->by_default(job->file)))
            g_array_append_vals(visits, &(RecordingVisit){view, view->begin(job->recording)}, 1);
    }
    return visits;
}

Run *report_recording(Recording *recording, const ReportRequest *request, GError **error) {
    g_autoptr(Run) run = run_create("report");
    Job job = {request, recording, recording_file(recording), .run = run, .seconds_each = NAN};
    if (request->events && !request->whole) return describe_file(&job), g_steal_pointer(&run);
    g_autoptr(Fold) fold =
        fold_create(recording, key_bits(request) | (request->print_folded || request->whole ? 1 << BY_COMMAND : 0),
                    wants_children(request) || wants_call_stacks(request));
    g_autoptr(Aggregation) aggregation = request->whole ? aggregation_create(fold) : NULL;
    job.fold = fold;
    job.aggregation = aggregation;
    g_autoptr(GArray) all = begin_visits(&job);
    const RecordingVisit *visits = (RecordingVisit *)all->data;
    bool done = recording_walk(recording, visits, all->len, error) && sum_up(&job, error);
    for (guint i = aggregation ? 2 : 1; i < all->len; i++)
        done = visits[i].visitor->finish(visits[i].state, done ? run : NULL, done ? error : NULL) && done;
    if (!done) return NULL;
    FOR_EACH (const char, warning, run->warnings) texts_add(run->report->notes, "%s", warning);
    return g_steal_pointer(&run);
}

Recording *report_open(const char *path, const ReportTime *time, const SampleFilter *filter, GError **error) {
    TimeRange range;
    if (!sample_filter_check(filter, error) || !report_time_range(time, path, &range, error)) return NULL;
    Recording *recording = recording_open(path, error);
    if (recording) recording_set_range(recording, range);
    if (recording) recording_set_filter(recording, filter);
    return recording;
}

Run *report_file(const char *path, const ReportRequest *request, GError **error) {
    g_autoptr(Recording) recording = report_open(path, &request->time, &request->filter, error);
    if (!recording) return NULL;
    return report_recording(recording, request, error);
}
