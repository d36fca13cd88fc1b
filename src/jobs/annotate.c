#include "jobs/annotate.h"

#include "jobs/load.h"
#include "linux/files.h"
#include "report/annotate/choice.h"
#include "report/annotate/listing.h"

typedef struct {
    Recording *recording;
    GPtrArray *by_event; /* CodeTallies, or NULL for an event with no samples */
} Events;

static Run *annotate_tallies(const AnnotateRequest *request, const CodeTallies *tallies, GError **error) {
    g_autoptr(Run) run = run_create("annotate");
    g_autoptr(ControlFlowGraph) cfg = choose_function(tallies, request->function, run->warnings, error);
    if (!cfg) {
        g_prefix_error(error, "%s: ", file_label(request->input));
        return NULL;
    }
    list_function(cfg, tallies, request->att, run);
    return g_steal_pointer(&run);
}

static void take_sample(void *state, const RecordedSample *sample) {
    const Events *events = state;
    const guint index = sample->event->index;
    if (index >= events->by_event->len) g_ptr_array_set_size(events->by_event, index + 1);
    if (!events->by_event->pdata[index]) events->by_event->pdata[index] = code_tallies_create(sample->event->name);
    code_tallies_add_sample(events->by_event->pdata[index], events->recording, sample);
}

/* Of a hybrid CPU's twin events, the one whose kind of core did more. */
static bool is_fitter(const PerfEvent *event, const PerfEvent *than, CodeTallies *const *tallies) {
    if (perf_events_are_twins(event, than)) return tallies[event->index]->total > tallies[than->index]->total;
    return perf_event_rank(event) > perf_event_rank(than);
}

static const CodeTallies *choose_event(const Events *events, const char *wanted, GString *others) {
    const PerfEvent *chosen = NULL;
    CodeTallies *const *tallies = (CodeTallies **)events->by_event->pdata;
    FOR_EACH (const PerfEvent, event, recording_file(events->recording)->events) {
        if (event_index >= events->by_event->len || !tallies[event_index]) continue;
        const PerfEvent *other = event;
        if ((!wanted || perf_event_is_named(event, wanted)) && (!chosen || is_fitter(event, chosen, tallies)))
            other = chosen, chosen = event;
        if (other) g_string_append_printf(others, "%s%s", others->len ? ", " : "", other->name);
    }
    return chosen ? tallies[chosen->index] : NULL;
}

static Run *annotate_recording(const AnnotateRequest *request, Recording *recording, GError **error) {
    g_autoptr(GPtrArray) by_event = g_ptr_array_new_with_free_func((GDestroyNotify)code_tallies_destroy);
    Events events = {recording, by_event};
    if (!recording_walk(recording, &(RecordingVisit){&(RecordingVisitor){.sample = take_sample}, &events}, 1, error))
        return NULL;
    g_autoptr(GString) others = g_string_new(NULL);
    const CodeTallies *tallies = choose_event(&events, request->event, others);
    if (!tallies && others->len)
        fail(error, "%s has no samples of %s, only of %s", file_label(request->input), request->event, others->str);
    else if (!tallies)
        fail(error, "%s has no samples", file_label(request->input));
    Run *run = tallies ? annotate_tallies(request, tallies, error) : NULL;
    if (run && others->len && !request->event)
        texts_add(run->warnings, "The recording also has %s; -e chooses the event.", others->str);
    if (run) recording_warn(recording, run->warnings);
    return run;
}

static Run *annotate_profile(const AnnotateRequest *request, const Run *saved, GError **error) {
    Modules *modules = modules_create();
    CodeTallies *tallies = code_tallies_of_profile(saved->profile, modules);
    Run *run = annotate_tallies(request, tallies, error);
    code_tallies_destroy(tallies);
    modules_destroy(modules);
    return run;
}

static Run *annotate_document(const AnnotateRequest *request, GError **error) {
    g_autoptr(GPtrArray) runs = load_runs(request->input, error);
    if (!runs) return NULL;
    g_autoptr(Run) saved = g_ptr_array_steal_index(runs, 0);
    if (saved->annotation && !request->function) return g_steal_pointer(&saved);
    if (saved->profile && saved->profile->functions->len && !saved->report && !request->event)
        return annotate_profile(request, saved, error);
    if (saved->report || saved->annotation)
        fail(error, "%s is a saved %s: give the recording or the Run that it was made from", file_label(request->input),
             saved->report ? "report" : "listing of one function");
    else if (request->event)
        fail(error, "-e needs a recording, and %s is a saved Run", file_label(request->input));
    else
        fail(error, "%s holds no samples of code: save one with `cpuwhy --save FILE -- CMD`, or use `cpuwhy record`",
             file_label(request->input));
    return NULL;
}

Run *annotate(const AnnotateRequest *request, GError **error) {
    if (!g_str_equal(request->input, "-") && !recording_is_at(request->input)) return annotate_document(request, error);
    g_autoptr(Recording) recording = recording_open(request->input, error);
    return recording ? annotate_recording(request, recording, error) : NULL;
}
