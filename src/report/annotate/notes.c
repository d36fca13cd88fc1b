#include "report/annotate/notes.h"

#include "base/units.h"

#define OFTEN_MISPREDICTED 0.1
#define WORTH_NOTING 0.02 /* of an instruction's executions */

enum { FEWEST_BRANCHES = 10 };

static void note_share(GPtrArray *notes, double share, const char *what) {
    if (share >= WORTH_NOTING) texts_add(notes, "%.0f%% %s", 100 * fmin(share, 1), what);
}

static void note_access(const Access *access, GPtrArray *notes) {
    const double misses = access->first_touches + access->repeats;
    if (access->stride != UNKNOWN && access->stride)
        texts_add(notes, "stride %s", format_count(access->stride).text);
    else if (access->stride && misses >= WORTH_NOTING)
        texts_add(notes, "%s over %s", access->chained > 0.5 ? "chained" : "scattered",
                  format_bytes(access->footprint_bytes).text);
    note_share(notes, misses, "miss L1");
    note_share(notes, access->page_splits, "cross a page");
    note_share(notes, access->line_splits, "cross a line");
    note_share(notes, access->failed_forwards, "fail store forwarding");
    if (access->sharing && access->sharing->share >= WORTH_NOTING)
        texts_add(notes, "%s sharing in %s", access->sharing->same_bytes ? "true" : "false",
                  access->sharing->data ?: "memory");
}

/* A replay that lacked the registers for a branch knows nothing of its outcomes. */
static void note_branch(const Branch *branch, double whole_s, GPtrArray *notes) {
    if (branch->guessed > 0.5) return;
    if (branch->indirect)
        texts_add(notes, "%s", branch->targets > 1 ? "several targets" : "one target");
    else
        texts_add(notes, "%.0f%% taken", 100 * branch->taken);
    note_share(notes, branch->mispredicted, "mispredicted");
    if (branch->mispredicted >= OFTEN_MISPREDICTED)
        note_share(notes, ratio(branch->landing_s, whole_s), "of the time lands just after it");
}

void note_traced(const Site *site, double whole_s, GPtrArray *notes) {
    if (site->access) note_access(site->access, notes);
    if (site->branch) note_branch(site->branch, whole_s, notes);
    note_share(notes, site->denormals, "denormal");
}

/* A stack holds only taken branches, so only their mispredicts are seen. */
void note_recorded(const CodeTally *tally, bool conditional, int64_t runs, GPtrArray *notes) {
    if (conditional && runs >= MAX(tally->left, FEWEST_BRANCHES))
        texts_add(notes, "%.0f%% taken", 100.0 * tally->left / runs);
    if (tally->judged >= FEWEST_BRANCHES)
        note_share(notes, (double)tally->mispredicted / tally->judged, "mispredicted when taken");
    if (tally->timed) texts_add(notes, "%s cycles", format_rounded((double)tally->cycles / tally->timed).text);
    if (tally->level && tally->level_votes) texts_add(notes, "mostly %s", served_titles[tally->level]);
}
