#include "report/branches.h"

#include "base/ranking.h"
#include "model/branch_profile.h"
#include "sim/instruction_stats.h"

enum { MOST_EDGES = 1 << 18, MOST_KEPT = 100 };

typedef struct {
    CodeAddress ends[2];
    int64_t taken, judged, mispredicted, timed, cycles;
} Edge;

typedef struct {
    Recording *recording;
    GHashTable *edges;
    int64_t samples;
    Edge total;
} BranchTallies;

size_t branch_history_length(const RecordedSample *sample) {
    const bool calls = sample->event->attr.branch_sample_type & PERF_SAMPLE_BRANCH_CALL_STACK;
    return calls || sample->repeated ? 0 : sample->record->sample.branch_count;
}

bool branch_was_taken(const struct perf_branch_entry *entry) {
    return (entry->from || entry->to) && entry->spec != PERF_BR_SPEC_WRONG_PATH;
}

static guint edge_hash(const void *edge) {
    const CodeAddress *ends = edge;
    return code_hash(&ends[0]) * 31 + code_hash(&ends[1]);
}

static gboolean edge_equal(const void *a, const void *b) {
    return memcmp(a, b, 2 * sizeof(CodeAddress)) == 0;
}

static double times_taken(const void *edge) {
    return ((const Edge *)edge)->taken;
}

static double times_mispredicted(const void *edge) {
    return ((const Edge *)edge)->mispredicted;
}

static void *begin(Recording *recording) {
    BranchTallies *tallies = g_new(BranchTallies, 1);
    *tallies = (BranchTallies){recording, g_hash_table_new_full(edge_hash, edge_equal, g_free, NULL)};
    return tallies;
}

static void add_entry(Edge *edge, const struct perf_branch_entry *entry) {
    edge->taken++;
    edge->judged += entry->mispred || entry->predicted;
    edge->mispredicted += entry->mispred;
    edge->timed += entry->cycles > 0;
    edge->cycles += entry->cycles;
}

static void take_sample(void *state, const RecordedSample *sample) {
    BranchTallies *tallies = state;
    const size_t length = branch_history_length(sample);
    tallies->samples += length > 0;
    for (size_t i = 0; i < length; i++) {
        const struct perf_branch_entry entry = perf_sample_branch(&sample->record->sample, i);
        if (!branch_was_taken(&entry)) continue;
        const CodeAddress ends[] = {recording_code(tallies->recording, sample->thread, entry.from),
                                    recording_code(tallies->recording, sample->thread, entry.to)};
        add_entry(tally_for(tallies->edges, ends, sizeof ends, sizeof(Edge), MOST_EDGES, times_taken), &entry);
        add_entry(&tallies->total, &entry);
    }
}

static void list_edges(GHashTable *edges, Weigher weigh, GPtrArray *list) {
    g_autoptr(GPtrArray) heaviest = heaviest_values(edges, weigh, MOST_KEPT);
    FOR_EACH (const Edge, edge, heaviest)
        *(TakenBranch *)schema_append(list, &taken_branch_schema) =
            (TakenBranch){.from = place_of_line(edge->ends[0]),
                          .to = place_of_line(edge->ends[1]),
                          .taken = edge->taken,
                          .mispredicted = edge->judged ? edge->mispredicted : UNKNOWN,
                          .cycles = edge->timed ? (double)edge->cycles / edge->timed : NAN};
}

static bool finish(void *state, Run *run, GError **error) {
    g_autofree BranchTallies *tallies = state;
    g_autoptr(GHashTable) edges = tallies->edges;
    if (!run) return false;
    if (!tallies->total.taken)
        return fail(error, "the recording has no branch stacks: make one with `cpuwhy record -b -- CMD`, on a CPU that "
                           "records branches (most VMs do not; `cpuwhy -- CMD` traces them anywhere)");
    BranchProfile *profile = run->branch_profile = schema_create(&branch_profile_schema);
    profile->source = SOURCE_SAMPLED;
    profile->samples = tallies->samples;
    profile->taken = tallies->total.taken;
    if (tallies->total.judged) profile->mispredicted = tallies->total.mispredicted;
    list_edges(edges, times_taken, profile->hottest);
    list_edges(edges, times_mispredicted, profile->worst);
    return true;
}

const RecordingVisitor branch_stack_visitor = {.begin = begin, .sample = take_sample, .finish = finish};
