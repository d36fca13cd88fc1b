#include "diagnose/counts/checks.h"

#include "base/units.h"
#include "diagnose/counts/totals.h"
#include "metrics/scope.h"
#include "metrics/spelling.h"

#define HEAVY_MULTIPLEXING 0.5
#define ROTATION_S 0.004 /* at the usual 250 Hz, events take turns this long */
#define FEW_TURNS 25

/* No program runs without cycles and instructions. A hypervisor that fakes a PMU lets them read 0. */
static bool proves_dead(const Count *count) {
    const Spelling spelling = spelling_of(count->name);
    return count->value == 0 && !*spelling.core_type && !g_str_equal(spelling.privilege, "k") &&
           (g_str_equal(spelling.key, "cycles") || g_str_equal(spelling.key, "instructions"));
}

static void drop_dead(Run *run) {
    bool dead = false;
    FOR_EACH (const Count, count, run->counts) dead |= proves_dead(count);
    if (!dead) return;
    FOR_EACH (Count, count, run->counts) {
        if (count->value != 0 || !spelling_of(count->name).in_core) continue;
        count->value = NAN;
        count->status = COUNT_NOT_COUNTED;
        count->reason = g_strdup(DEAD_COUNTER);
    }
    texts_add(run->warnings, "Hardware counters read 0 while the program ran, as they do in a VM without a real PMU. "
                             "`cpuwhy -- CMD` needs no counters.");
}

/* On a hybrid CPU the other kind of core's events seem multiplexed just because the program was seldom there. */
static void warn_of_multiplexing(Run *run, const Scope *principal) {
    const Count *least = NULL;
    FOR_EACH (const Count, count, run->counts)
        if (count->coverage < (least ? least->coverage : 1) &&
            (!*spelling_of(count->name).core_type || spelling_of(count->name).core_type == principal->core_type))
            least = count;
    if (!least) return;
    const Totals totals = totals_of(run);
    const double counted_s = least->coverage * (isnan(totals.cpu_s) ? totals.elapsed_s : totals.cpu_s);
    const bool brief = counted_s < FEW_TURNS * ROTATION_S && isnan(least->variation);
    if (least->coverage < HEAVY_MULTIPLEXING || brief)
        texts_add(
            run->warnings,
            "Heavy multiplexing: %s had a counter for %.0f%% of the time, and is scaled up. %s Count fewer events "
            "at once.",
            least->name, 100 * least->coverage,
            brief ? "In so short a run that is only a few turns, so ratios may be far off."
                  : "That is sound only if the program behaves alike throughout.");
}

/* On many CPUs the event behind TLB-loads counts only what missed the first level, or hit the second. */
static void warn_of_tlb_ratio(Run *run, const Scope *scope, const char *loads_name, const char *misses_name) {
    const Count *loads = scope_find(scope, loads_name, UNKNOWN), *misses = scope_find(scope, misses_name, UNKNOWN);
    const Count *instructions = scope_find(scope, "instructions", UNKNOWN);
    if (!loads || !misses || misses->value < 0.01 * loads->value) return;
    if (misses->value > loads->value || (instructions && loads->value < 0.01 * instructions->value))
        texts_add(
            run->warnings,
            "%s over %s (%.0f%%) is no miss rate: on this CPU the second does not count every lookup. Go by misses "
            "per 1,000 instructions.",
            misses->name, loads->name, 100 * ratio(misses->value, loads->value));
}

void check_counts(Run *run) {
    drop_dead(run);
    g_autoptr(GPtrArray) scopes = scopes_of(run->counts);
    const Scope *principal = scopes->pdata[0], *last = scopes->pdata[scopes->len - 1];
    warn_of_multiplexing(run, principal);
    warn_of_tlb_ratio(run, principal, "iTLB-loads", "iTLB-load-misses");
    warn_of_tlb_ratio(run, principal, "dTLB-loads", "dTLB-load-misses");
    if (principal->core_type != last->core_type)
        texts_add(run->warnings,
                  "The program ran on two kinds of core, and each total weighs their counts by the time on each. "
                  "Pin it to one kind with taskset for figures that repeat.");
}
