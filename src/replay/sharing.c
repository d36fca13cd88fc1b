#include "replay/sharing.h"

#define CONCURRENT_S 0.06 /* how recently the other thread must have been sampled */
#define REMEMBERED_S 1.0  /* how long its replay stays evidence of what it does */

enum {
    FEWEST_USES = 4,             /* in a replay: a line that is passed once is not fought for */
    MOST_STEPS_PER_WRITE = 3000, /* a transfer costs some hundreds of cycles, which vanish among more steps than this */
    MAX_LINES = 20000,
    USERS = 3,
};

typedef struct {
    pid_t tid;
    int cpu;
    ByteUse bytes;
    uint32_t uses, writes;
    double time_s;
} LineUse;

typedef struct {
    LineUse users[USERS]; /* the latest first */
} SharedLine;

static void lines_clear(void *lines) {
    g_hash_table_unref(*(GHashTable **)lines);
}

/* SharedLine, by the number of the line. */
static GHashTable *shared_lines_of(Process *process) {
    static const StateKind lines_kind = {sizeof(GHashTable *), lines_clear};
    GHashTable **lines = process_state(process, &lines_kind);
    return *lines = *lines ?: g_hash_table_new_full(NULL, NULL, NULL, g_free);
}

static GHashTable *uses_of_lines(const Trace *trace) {
    GHashTable *uses = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    for (const TraceStep *step = trace->steps; step < trace->steps + trace->count; step++) {
        const MemoryAccess *access = main_access(step->stats);
        if (!step->stats->access || access->base == register_roles.stack_pointer) continue;
        void *line = (void *)(step->addresses[0] / LINE_BYTES);
        LineUse *use = g_hash_table_lookup(uses, line);
        if (!use && g_hash_table_size(uses) >= MAX_LINES / 8) continue;
        if (!use) g_hash_table_insert(uses, line, use = g_new0(LineUse, 1));
        *(access->stores ? &use->bytes.written : &use->bytes.read) |= byte_mask(step->addresses[0], access->bytes);
        use->uses++;
        use->writes += access->stores;
    }
    return uses;
}

static void add_user(SharedLine *shared, const LineUse *use) {
    int place = 0;
    while (place + 1 < USERS && shared->users[place].tid != use->tid) place++;
    for (; place > 0; place--) shared->users[place] = shared->users[place - 1];
    shared->users[0] = *use;
}

static void remember_uses(const Trace *trace, const Thread *thread, GHashTable *uses) {
    GHashTable *lines = shared_lines_of(thread->process);
    if (g_hash_table_size(lines) > MAX_LINES) g_hash_table_remove_all(lines);
    void *line;
    LineUse *use;
    for (GHashTableIter each = iterator_over(uses); g_hash_table_iter_next(&each, &line, (void **)&use);) {
        if (use->uses < FEWEST_USES) continue;
        if ((uint64_t)use->writes * MOST_STEPS_PER_WRITE < trace->count)
            use->bytes.read |= use->bytes.written, use->bytes.written = 0;
        use->tid = thread->tid;
        use->cpu = thread->cpu;
        use->time_s = trace->time_s;
        SharedLine *shared = g_hash_table_lookup(lines, line);
        if (!shared) g_hash_table_insert(lines, line, shared = g_new0(SharedLine, 1));
        add_user(shared, use);
    }
}

/* Threads that take turns on one CPU share its cache, and lose nothing. */
static const LineUse *rival_for(const Trace *trace, const Thread *thread, Program *program, uint64_t line) {
    const SharedLine *shared = g_hash_table_lookup(shared_lines_of(thread->process), (void *)line);
    if (!shared || shared->users[0].tid != thread->tid || shared->users[0].time_s != trace->time_s) return NULL;
    for (const LineUse *other = shared->users + 1; other < shared->users + USERS && other->tid; other++) {
        const Thread *rival = g_hash_table_lookup(program->threads, GINT_TO_POINTER(other->tid));
        if (rival && trace->time_s - rival->sampled_s < CONCURRENT_S && trace->time_s - other->time_s < REMEMBERED_S &&
            (rival->cpu != thread->cpu || other->cpu != thread->cpu) &&
            (other->bytes.written | shared->users[0].bytes.written))
            return other;
    }
    return NULL;
}

static uint64_t clashing_bytes(ByteUse one, ByteUse other) {
    return (one.written & (other.read | other.written)) | (other.written & one.read);
}

/* Once two threads write the same bytes, whatever else is on the line only suffers from that. */
bool shares_bytes(ByteUse one, ByteUse other, uint64_t accessed) {
    return (one.written & other.written) || (clashing_bytes(one, other) & accessed);
}

/* The first run of bytes in a mask. */
static void first_run(uint64_t mask, int64_t *offset, int64_t *bytes) {
    *offset = __builtin_ctzll(mask);
    *bytes = mask == UINT64_MAX ? LINE_BYTES : __builtin_ctzll(~(mask >> *offset));
}

static void describe(const Thread *thread, const TraceStep *step, const LineUse *rival, Sharing *sharing) {
    Process *process = thread->process;
    const uint64_t line = step->addresses[0] / LINE_BYTES;
    const LineUse *own = ((const SharedLine *)g_hash_table_lookup(shared_lines_of(process), (void *)line))->users;
    const LineUse *writer = own->bytes.written ? own : rival, *other = own->bytes.written ? rival : own;
    const ByteUse first = writer->bytes, second = other->bytes;
    sharing->same_bytes = shares_bytes(first, second, byte_mask(step->addresses[0], main_access(step->stats)->bytes));
    const uint64_t within = sharing->same_bytes ? clashing_bytes(first, second) : ~clashing_bytes(first, second);
    first_run((first.written & within) ?: first.written, &sharing->offset, &sharing->bytes);
    first_run((second.written & within) ?: (second.read & within) ?: second.read | second.written,
              &sharing->other_offset, &sharing->other_bytes);
    sharing->line = line * LINE_BYTES;
    sharing->thread = writer->tid;
    sharing->other_thread = other->tid;
    sharing->other_writes = other->bytes.written;
    g_free(sharing->data);
    sharing->data = g_strdup(process_describe_data(process, sharing->line + sharing->offset, false));
}

static bool leaves_gaps(const InstructionStats *stats) {
    const AccessTally *tally = stats->access;
    const uint64_t step = llabs(tally->stride);
    return main_access(stats)->stores && step > main_access(stats)->bytes && step < LINE_BYTES &&
           tally->strided > stats->executions / 2;
}

static void extend_range(AccessTally *tally, pid_t tid, uint64_t address) {
    StridedRange *own = &tally->ranges[0];
    if (own->tid != tid) {
        const StridedRange earlier = tally->ranges[1];
        tally->ranges[1] = *own;
        *own = earlier.tid == tid ? earlier : (StridedRange){tid, address, address};
    }
    if ((address - own->low) % llabs(tally->stride)) *own = (StridedRange){tid, address, address};
    own->low = MIN(own->low, address);
    own->high = MAX(own->high, address);
}

/* Threads that take alternate elements of an array pass each line too briefly to be caught on it together. But their
 * stores have one stride, over one range, out of step. */
static bool interleaves(const Trace *trace, const Thread *thread, Program *program, const TraceStep *step) {
    AccessTally *tally = step->stats->access;
    if (!leaves_gaps(step->stats)) return false;
    extend_range(tally, thread->tid, step->addresses[0]);
    const StridedRange *own = &tally->ranges[0], *other = &tally->ranges[1];
    const Thread *rival = g_hash_table_lookup(program->threads, GINT_TO_POINTER(other->tid));
    const int64_t stride = llabs(tally->stride);
    if (!rival || rival->process != thread->process || trace->time_s - rival->sampled_s > CONCURRENT_S ||
        rival->cpu == thread->cpu || own->low > other->high || other->low > own->high ||
        own->low % stride == other->low % stride)
        return false;
    if (tally->sharing) return true;
    const int64_t bytes = main_access(step->stats)->bytes;
    tally->sharing = schema_create(&sharing_schema);
    *tally->sharing = (Sharing){.data = g_strdup(process_describe_data(rival->process, own->low, false)),
                                .line = own->low / LINE_BYTES * LINE_BYTES,
                                .thread = own->tid,
                                .offset = own->low % stride,
                                .bytes = bytes,
                                .other_thread = other->tid,
                                .other_offset = other->low % stride,
                                .other_bytes = bytes,
                                .other_writes = true};
    return true;
}

void find_sharing(const Trace *trace, const Thread *thread, Program *program) {
    if (thread->process->live_threads < 2) return;
    g_autoptr(GHashTable) uses = uses_of_lines(trace);
    remember_uses(trace, thread, uses);
    for (const TraceStep *step = trace->steps + trace->warm; step < trace->steps + trace->count; step++) {
        AccessTally *tally = step->stats->access;
        if (!tally) continue;
        if (interleaves(trace, thread, program, step)) {
            tally->shared++;
            continue;
        }
        const LineUse *rival = rival_for(trace, thread, program, step->addresses[0] / LINE_BYTES);
        if (!rival) continue;
        if (!tally->sharing) tally->sharing = schema_create(&sharing_schema);
        if (tally->shared_replay != trace->number) describe(thread, step, rival, tally->sharing);
        tally->shared_replay = trace->number;
        tally->shared++;
    }
}
