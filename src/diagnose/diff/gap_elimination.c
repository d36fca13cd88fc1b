/* Puts what is left of a gap down to the causes that no count excludes. */
#include "diagnose/counts/candidates.h"
#include "diagnose/counts/other_events.h"
#include "diagnose/diff/gap.h"

#include <string.h>

#define SAME_WORK 0.06       /* instruction counts differ this much between two runs, when they are multiplexed */
#define MOST_CLOCK_RANGE 2.0 /* between a busy CPU's best turbo and its base clock */

static void list(const Gap *gap, const char *const *causes, double share, const char *seen) {
    candidates_add(gap->result->findings, gap->slow->run, causes, share, seen);
}

/* That fewer CPUs are busy is a fact; why is open. */
static void blame_parallelism(const Gap *gap, double share, Confidence confidence, const char *seen) {
    Finding *finding = candidate_add(gap->result->findings, gap->slow->run, "less-parallelism", share, confidence);
    texts_add(finding->evidence, "%s", seen);
    list(gap, (const char *[]){"cpu-starved", "lock-contention", "waiting", NULL}, share, NULL);
}

static void list_absences(const Gap *gap) {
    const double waiting = gap->shares[ASPECT_WAITING], parallelism = gap->shares[ASPECT_PARALLELISM];
    const double share = fmin(fmax(waiting, 0) + fmax(parallelism, 0), gap_left(gap));
    if (share < UNEXPLAINED) return;
    g_autofree char *seen =
        g_strdup_printf("%s keeps %.2f CPUs busy against %.2f.", gap_side(gap, gap->slow),
                        gap->slow->cpu_s / gap->slow->elapsed_s, gap->fast->cpu_s / gap->fast->elapsed_s);
    if (totals_parallel(gap->fast) && parallelism >= waiting)
        blame_parallelism(gap, share, CONFIDENCE_SHOWN, seen);
    else
        list(gap,
             (const char *[]){"waiting", "cpu-starved", totals_parallel(gap->fast) ? "lock-contention" : NULL, NULL},
             share, seen);
}

/* With no CPU time, fewer cycles a second are a lower clock, time off the CPU or fewer CPUs. */
static void list_missing_cycles(const Gap *gap) {
    const double share = fmin(gap->shares[ASPECT_CLOCK], gap_left(gap));
    const double slow = gap->slow->cycles / gap->slow->elapsed_s, fast = gap->fast->cycles / gap->fast->elapsed_s;
    if (!(share >= UNEXPLAINED && fast > slow)) return;
    const bool parallel = fast > FASTEST_HZ, may_be_clock = fast < MOST_CLOCK_RANGE * slow && slow > SLOWEST_HZ;
    g_autofree char *seen =
        g_strdup_printf("%s gets %.0f%% as many cycles each second%s.", gap_side(gap, gap->slow), 100 * slow / fast,
                        parallel ? ", and the other gets more than one CPU has" : "; task-clock would tell why");
    if (parallel) blame_parallelism(gap, share, may_be_clock ? CONFIDENCE_POSSIBLE : CONFIDENCE_LIKELY, seen);
    if (may_be_clock) list(gap, (const char *[]){"frequency", NULL}, share, parallel ? NULL : seen);
    list(gap, (const char *[]){"waiting", gap->slow->user_only ? "syscalls" : "cpu-starved", NULL}, share,
         may_be_clock ? NULL : seen);
}

static double ipc_of(const Totals *totals) {
    return isnan(totals->instructions / totals->cycles) ? totals->ipc : totals->instructions / totals->cycles;
}

static bool may_be_sibling(const Gap *gap) {
    const Machine *machine = gap->slow->run->machine;
    if (gap->same_machine || (machine && machine->threads > 0 && !machine->hypervisor && !machine_has_smt(machine)))
        return false;
    return ipc_of(gap->fast) <= MOST_SMT_SLOWING * ipc_of(gap->slow);
}

/* A miss that was counted on both sides and is ruled out is no candidate. */
static Totals open_questions(const Gap *gap) {
    Totals open = *gap->slow;
    for (PenaltyKind kind = 0; kind < PENALTY_KINDS; kind++)
        if (isnan(gap->fast->events[kind])) open.events[kind] = NAN;
    return open;
}

static void list_stalls(const Gap *gap, double share) {
    const Totals *slow = gap->slow, *fast = gap->fast, open = open_questions(gap);
    const double margin = gap_estimate_margin(slow, fast);
    const bool same_work = fabs(log(slow->instructions / fast->instructions)) < fmax(SAME_WORK, margin);
    const char *causes[6] = {0};
    candidates_for_stall(&open, causes, same_work ? 4 : 6);
    if (may_be_sibling(gap) && same_work) {
        /* One thread on the same instructions has changed nothing of its own. Several may have begun to share. */
        const int place = totals_parallel(slow) && causes[0];
        memmove(causes + place + 1, causes + place, (4 - place) * sizeof *causes);
        causes[place] = "smt-contention";
    }
    g_autoptr(GString) seen = g_string_new(NULL);
    g_string_printf(seen, "%s runs %s at %s of %.2f against %.2f", gap_side(gap, slow),
                    !same_work   ? "its instructions"
                    : margin > 0 ? "about as many instructions"
                                 : "the same number of instructions",
                    margin > 0 ? "a lower IPC, an estimate" : "an IPC", ipc_of(slow), ipc_of(fast));
    if (totals_backend_share(slow) > totals_backend_share(fast) + WORTH_NAMING)
        g_string_append_printf(seen, ", with %.0f%% back-end stalls against %.0f%%", 100 * totals_backend_share(slow),
                               100 * totals_backend_share(fast));
    g_string_append(seen, finding_find(gap->result->findings, CAUSE_OF_UNKNOWN_EVENT)
                              ? "."
                              : ", and nothing that was counted pays for that.");
    candidates_add(gap->result->findings, slow->run, causes, share, seen->str);
}

void explain_by_elimination(const Gap *gap) {
    if (gap->isolated[ASPECT_WAITING])
        list_absences(gap);
    else
        list_missing_cycles(gap);
    const double share = fmin(gap->shares[ASPECT_CPI], gap_left(gap));
    const bool is_noise = ipc_of(gap->fast) < (1 + gap_estimate_margin(gap->a, gap->b)) * ipc_of(gap->slow);
    if (gap->isolated[ASPECT_CPI] && share >= UNEXPLAINED && !is_noise) list_stalls(gap, share);
}
