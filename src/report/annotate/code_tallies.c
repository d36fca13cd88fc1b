#include "report/annotate/code_tallies.h"

#include "base/ranking.h"
#include "formats/perf_data/data_source.h"
#include "report/branches.h"
#include "sim/instruction_stats.h"
#include "symbols/recorded.h"

enum { MOST_TALLIES = 1 << 18, LONGEST_RUN_BYTES = 4096 };

CodeTallies *code_tallies_create(const char *event) {
    CodeTallies *tallies = g_new(CodeTallies, 1);
    *tallies = (CodeTallies){event, g_hash_table_new_full(code_hash, code_equal, g_free, NULL)};
    return tallies;
}

void code_tallies_destroy(CodeTallies *tallies) {
    if (!tallies) return;
    g_hash_table_unref(tallies->tallies);
    g_free(tallies);
}

static double sightings(const void *item) {
    const CodeTally *tally = item;
    return tally->samples + (tally->taken + tally->entered) / 64.0;
}

static CodeTally *tally_at(CodeTallies *tallies, CodeAddress code) {
    return tally_for(tallies->tallies, &code, sizeof code, sizeof(CodeTally), MOST_TALLIES, sightings);
}

/* perf asks even a timer to be precise, to no effect. The kernel's other events fire on their own instruction. */
bool sample_is_late(const RecordedSample *sample) {
    const struct perf_event_attr *attr = &sample->event->attr;
    const DataSource source = data_source_decode(sample->record->sample.data_source);
    if (attr->type == PERF_TYPE_SOFTWARE || attr->type == PERF_TYPE_TRACEPOINT)
        return perf_event_is_clock(sample->event);
    return attr->precise_ip < 2 && !(sample->record->misc & PERF_RECORD_MISC_EXACT_IP) &&
           (attr->precise_ip == 1 || !(source.loads || source.stores));
}

static void add_branches(CodeTallies *tallies, Recording *recording, const RecordedSample *sample) {
    const bool sees_all = sample->event->attr.branch_sample_type & PERF_SAMPLE_BRANCH_ANY;
    CodeAddress next_from = {0};
    for (size_t i = 0; i < branch_history_length(sample); i++) {
        const struct perf_branch_entry entry = perf_sample_branch(&sample->record->sample, i);
        if (!branch_was_taken(&entry)) continue;
        const CodeAddress from = recording_code(recording, sample->thread, entry.from);
        const CodeAddress to = recording_code(recording, sample->thread, entry.to);
        CodeTally *tally = tally_at(tallies, from);
        tally->taken++;
        tally->judged += entry.mispred || entry.predicted;
        tally->mispredicted += entry.mispred;
        if (sees_all && to.module && to.module == next_from.module &&
            next_from.offset - to.offset < LONGEST_RUN_BYTES) {
            tally_at(tallies, to)->entered++;
            tally_at(tallies, next_from)->left++;
        }
        next_from = from;
    }
}

void code_tallies_add_sample(CodeTallies *tallies, Recording *recording, const RecordedSample *sample) {
    const PerfSample *taken = &sample->record->sample;
    const bool late = sample_is_late(sample);
    const guint before = g_hash_table_size(tallies->tallies);
    CodeTally *tally = tally_at(tallies, sample->code);
    tally->samples++;
    tally->sampled += sample->period;
    *(late ? &tally->late : &tally->blamed) += sample->period;
    tallies->total += sample->period;
    tallies->moved |= late;
    tallies->counts_samples = tallies->knows_landings = true;
    const DataSource source = data_source_decode(taken->data_source);
    if (!late && (source.loads || source.stores)) {
        tally->timed += taken->weight > 0;
        tally->cycles += taken->weight;
        if (vote(&tally->level_votes, source.level == tally->level)) tally->level = source.level;
    }
    add_branches(tallies, recording, sample);
    recording_spend(recording, (MAX(g_hash_table_size(tallies->tallies), before) - before) * sizeof(CodeTally));
}

typedef struct {
    CodeTallies *tallies;
    GHashTable *modules; /* by path */
} Saved;

/* NULL in a module that the Run does not describe, and whose file could be any build. */
static CodeTally *saved_tally(const Saved *saved, const char *path, uint64_t offset) {
    Module *module = path ? g_hash_table_lookup(saved->modules, path) : NULL;
    return module ? tally_at(saved->tallies, (CodeAddress){module, offset}) : NULL;
}

static void add_times(const Saved *saved, const ModuleTimes *times) {
    FOR_EACH (const InstructionTime, time, times->instructions) {
        CodeTally *tally = saved_tally(saved, times->module, time->offset);
        if (!tally) return;
        tally->sampled += time->sampled_s;
        tally->late += time->traced ? 0 : time->sampled_s;
        tally->blamed += time->moved_s;
        saved->tallies->knows_landings = true;
    }
}

/* In an older document a site is known by its place, which may be that of a call on the way to it. */
static void add_site(const Saved *saved, const Site *site) {
    const Place *place = site->library ?: site->where;
    CodeTally *tally = site->module ? saved_tally(saved, site->module, site->offset)
                       : place      ? saved_tally(saved, place->module, place->offset)
                                    : NULL;
    if (tally && !(tally->site && tally->site->held_s > site->held_s)) tally->site = site;
}

CodeTallies *code_tallies_of_profile(const Profile *profile, Modules *modules) {
    g_autoptr(GHashTable) by_path = g_hash_table_new(g_str_hash, g_str_equal);
    const Saved saved = {code_tallies_create(NULL), by_path};
    saved.tallies->total = profile->own_s + profile->kernel_s;
    saved.tallies->moved = true;
    FOR_EACH (const ModuleUse, use, profile->modules)
        if (!g_hash_table_contains(by_path, use->path))
            g_hash_table_insert(by_path, use->path, modules_open_saved(modules, use->path, use->build_id));
    FOR_EACH (const HotPlace, hot, profile->functions) {
        CodeTally *tally = hot->where ? saved_tally(&saved, hot->where->module, hot->where->offset) : NULL;
        if (tally) tally->whole_function = hot->seconds;
    }
    FOR_EACH (const Loop, loop, profile->loops) {
        FOR_EACH (const ModuleTimes, times, loop->times) add_times(&saved, times);
        FOR_EACH (const Site, site, loop->sites) add_site(&saved, site);
    }
    return saved.tallies;
}
