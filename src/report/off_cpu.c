#include "report/off_cpu.h"

#include "formats/perf_data/wait_note.h"

enum { MOST_WAITS = 200, MOST_THREADS = 500, MOST_SOCKETS = 200, KEPT_DEPTH = 32 };

typedef struct {
    pid_t pid, tid;
    char name[sizeof((Thread *)0)->name];
    double on_cpu_s, kinds_s[WAIT_KINDS];
} ThreadSum;

/* The key of a StackSum, as the bytes of a GBytes. */
typedef struct {
    const char *call, *target, *state; /* interned */
    uint64_t kind;
    CodeAddress frames[];
} WaitKey;

typedef struct {
    GBytes *key;
    double seconds, estimated_s;
    int64_t count;
} StackSum;

typedef struct {
    Recording *recording;
    OffCpu *off_cpu;
    GHashTable *threads; /* ThreadSum, by id */
    GHashTable *stacks;  /* StackSum, by its key */
    bool noted, counted; /* by cpuwhy, and from the scheduler's records */
} View;

static bool has_off_cpu_event(const PerfFile *file) {
    FOR_EACH (const PerfEvent, event, file->events)
        if (perf_event_is_off_cpu(event)) return true;
    return false;
}

static void *begin(Recording *recording) {
    const View view = {recording, schema_create(&off_cpu_schema), g_hash_table_new_full(NULL, NULL, NULL, g_free),
                       g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, g_free)};
    return g_memdup2(&view, sizeof view);
}

static void add_to_thread(View *view, const RecordedSample *sample, const WaitNote *note) {
    const Thread *thread = sample->thread;
    ThreadSum *sum = g_hash_table_lookup(view->threads, GINT_TO_POINTER(thread->tid));
    if (!sum) g_hash_table_insert(view->threads, GINT_TO_POINTER(thread->tid), sum = g_new0(ThreadSum, 1));
    sum->pid = thread->process->pid;
    sum->tid = thread->tid;
    if (*thread->name) g_strlcpy(sum->name, thread->name, sizeof sum->name);
    sum->on_cpu_s += MAX(note->running_ns, 0) * 1e-9;
    sum->kinds_s[note->kind] += sample->period * 1e-9;
}

static void add_to_stack(View *view, const RecordedSample *sample, const WaitNote *note) {
    size_t depth = 0;
    const CodeAddress *frames = sample->record->sample.ip ? recording_stack(view->recording, sample, &depth) : NULL;
    const size_t size = sizeof(WaitKey) + depth * sizeof *frames;
    WaitKey *wait = g_malloc(size);
    *wait =
        (WaitKey){g_intern_string(note->call), g_intern_string(note->target), g_intern_string(note->state), note->kind};
    if (depth) memcpy(wait->frames, frames, depth * sizeof *frames);
    g_autoptr(GBytes) key = g_bytes_new_take(wait, size);
    StackSum *sum = g_hash_table_lookup(view->stacks, key);
    if (!sum) {
        g_hash_table_insert(view->stacks, key, sum = g_memdup2(&(StackSum){g_bytes_ref(key)}, sizeof *sum));
        recording_spend(view->recording, size + sample->record->sample.raw.size + sizeof *sum);
    }
    sum->seconds += sample->period * 1e-9;
    sum->estimated_s += MIN((uint64_t)note->estimated_ns, sample->period) * 1e-9;
    sum->count += CLAMP(note->count, 0, G_MAXINT32);
}

/* perf's own samples have no note: all that they say is that the thread was blocked. */
static void take_sample(void *state, const RecordedSample *sample) {
    View *view = state;
    if (!perf_event_is_off_cpu(sample->event)) return;
    WaitNote *read = wait_note_read(sample->record->sample.raw);
    const WaitNote *note = read ?: &(WaitNote){WAIT_UNATTRIBUTED};
    if (note->stuck) {
        recording_spend(view->recording, sample->record->sample.raw.size);
        g_ptr_array_add(view->off_cpu->stuck_sockets, g_steal_pointer(&read->stuck));
    } else {
        view->noted |= read != NULL;
        view->counted |= note->count != UNKNOWN;
        add_to_thread(view, sample, note);
        if (sample->period) add_to_stack(view, sample, note);
    }
    if (read) schema_destroy(&wait_note_schema, read);
}

static int larger_total_first(const void *a, const void *b) {
    return larger_first((*(WaitTotal *const *)a)->seconds, (*(WaitTotal *const *)b)->seconds);
}

static void fill_time(const View *view, const ThreadSum *sum, WallTime *time) {
    for (WaitKind kind = 0; kind < WAIT_KINDS; kind++)
        if (sum->kinds_s[kind] > 0)
            *(WaitTotal *)schema_append(time->kinds, &wait_total_schema) = (WaitTotal){kind, sum->kinds_s[kind]};
    g_ptr_array_sort(time->kinds, larger_total_first);
    time->on_cpu_s = view->noted ? sum->on_cpu_s : NAN;
    time->wall_s = time->on_cpu_s + wall_time_off_cpu(time);
}

static int longer_thread_first(const void *a, const void *b) {
    const ThreadTime *first = *(ThreadTime *const *)a, *second = *(ThreadTime *const *)b;
    return larger_first(first->time.wall_s, second->time.wall_s) ?: larger_first(second->id, first->id);
}

static void keep_first(GPtrArray *list, GCompareFunc order, guint most) {
    g_ptr_array_sort(list, order);
    g_ptr_array_set_size(list, (int)MIN(list->len, most));
}

static void list_threads(const View *view, OffCpu *off_cpu) {
    ThreadSum all = {0};
    FOR_EACH_VALUE (const ThreadSum, sum, view->threads) {
        ThreadTime *thread = schema_append(off_cpu->threads, &thread_time_schema);
        thread->process = sum->pid;
        thread->id = sum->tid;
        thread->name = *sum->name ? g_strdup(sum->name) : NULL;
        fill_time(view, sum, &thread->time);
        all.on_cpu_s += sum->on_cpu_s;
        for (WaitKind kind = 0; kind < WAIT_KINDS; kind++) all.kinds_s[kind] += sum->kinds_s[kind];
    }
    fill_time(view, &all, &off_cpu->time);
    off_cpu->thread_count = off_cpu->threads->len;
    keep_first(off_cpu->threads, longer_thread_first, MOST_THREADS);
}

static bool only_starts_threads(CodeAddress code) {
    Symbol function = {0};
    if (code.module) module_function(code.module, code.offset, &function);
    return !code.module || module_is_runtime(code.module) || !g_strcmp0(function.name, "_start");
}

/* Without the frames by which the runtime reaches the program's own code, if it ever does. */
static void name_stack(GPtrArray *names, const CodeAddress *frames, size_t depth) {
    size_t outermost = depth;
    while (outermost && only_starts_threads(frames[outermost - 1])) outermost--;
    depth = outermost ?: depth;
    for (size_t i = 0; i < MIN(depth, KEPT_DEPTH); i++) {
        Place *place = place_of_code(frames[i]);
        g_ptr_array_add(names, place_label(place));
        schema_destroy(&place_schema, place);
    }
}

/* Stacks that wait for the same thing on the same line are one place, and the first of them stands for all. */
static void add_place(const View *view, GHashTable *places, const StackSum *sum) {
    size_t size;
    const WaitKey *wait = g_bytes_get_data(sum->key, &size);
    const size_t depth = (size - sizeof *wait) / sizeof *wait->frames;
    Place *where = place_of_stack(wait->frames, depth);
    g_autofree char *line = where ? place_key(where) : NULL;
    g_autofree char *key =
        g_strdup_printf("%d %p %p %p %s", (int)wait->kind, wait->call, wait->target, wait->state, line ?: "");
    WaitPlace *place = g_hash_table_lookup(places, key);
    if (!place) {
        place = schema_append(view->off_cpu->waits, &wait_place_schema);
        *place = (WaitPlace){
            wait->kind,   g_strdup(wait->call), g_strdup(wait->target), g_strdup(wait->state), g_steal_pointer(&where),
            place->stack, .count = UNKNOWN};
        name_stack(place->stack, wait->frames, depth);
        g_hash_table_insert(places, g_steal_pointer(&key), place);
    }
    place->seconds += sum->seconds;
    place->estimated_s += sum->estimated_s;
    if (sum->count) place->count = MAX(place->count, 0) + sum->count;
    if (where) schema_destroy(&place_schema, where);
}

static int longer_stack_first(const void *a, const void *b) {
    return larger_first((*(StackSum *const *)a)->seconds, (*(StackSum *const *)b)->seconds);
}

static int longer_wait_first(const void *a, const void *b) {
    return larger_first((*(WaitPlace *const *)a)->seconds, (*(WaitPlace *const *)b)->seconds);
}

static void list_waits(const View *view) {
    g_autoptr(GPtrArray) stacks = g_ptr_array_new();
    FOR_EACH_VALUE (StackSum, sum, view->stacks) g_ptr_array_add(stacks, sum);
    g_ptr_array_sort(stacks, longer_stack_first);
    g_autoptr(GHashTable) places = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    FOR_EACH (const StackSum, sum, stacks) add_place(view, places, sum);
    keep_first(view->off_cpu->waits, longer_wait_first, MOST_WAITS);
}

static int longer_stuck_first(const void *a, const void *b) {
    return larger_first((*(StuckSocket *const *)a)->seconds, (*(StuckSocket *const *)b)->seconds);
}

static void summarise(const View *view) {
    OffCpu *off_cpu = view->off_cpu;
    off_cpu->source = !view->noted ? SOURCE_IMPORTED : view->counted ? SOURCE_COUNTED : SOURCE_SAMPLED;
    list_threads(view, off_cpu);
    list_waits(view);
    off_cpu->stuck_socket_count = off_cpu->stuck_sockets->len;
    keep_first(off_cpu->stuck_sockets, longer_stuck_first, MOST_SOCKETS);
}

static bool finish(void *state, Run *run, GError **error) {
    g_autofree View *view = state;
    const bool found = run && (has_off_cpu_event(recording_file(view->recording)) ||
                               fail(error, "it has no time off the CPU (cpuwhy record --off-cpu records that)"));
    if (found) summarise(view);
    if (found)
        run->off_cpu = view->off_cpu;
    else
        schema_destroy(&off_cpu_schema, view->off_cpu);
    g_hash_table_unref(view->threads);
    g_hash_table_unref(view->stacks);
    return found || !run;
}

const RecordingVisitor off_cpu_visitor = {
    .by_default = has_off_cpu_event, .begin = begin, .sample = take_sample, .finish = finish};
