/* An access to a page that the TLB does not hold waits for a walk of the page tables, even if its data is in cache. */
#include "diagnose/run/stalls/misses.h"

extern const Rule tlb_miss_rule;

static void demand(const Diagnosis *diagnosis, LoopModel *model) {
    FOR_EACH (const Site, site, model->loop->sites)
        loop_model_add(model, (Demand){&tlb_miss_rule, site, RESOURCE_WAITS,
                                       site->per_iteration * misses_of(diagnosis, model->loop, site).tlb_cycles});
}

static double sampled_s(const Diagnosis *diagnosis, const LoopModel *model, const Site *site,
                        double expected_s G_GNUC_UNUSED) {
    const Misses misses = misses_of(diagnosis, model->loop, site);
    return held_by_misses(model, site, &misses, misses.tlb_cycles);
}

static void explain(const Diagnosis *diagnosis, const Attribution *largest, Finding *finding) {
    const Access *access = largest->site->access;
    const Misses misses = misses_of(diagnosis, largest->loop, largest->site);
    const Machine *machine = diagnosis->run->machine;
    g_autofree char *data = data_phrase(access);
    texts_add(finding->evidence,
              "It uses %s of data%s, which needs about %s entries of the TLB. That holds about %s, so %.0f%% of its %s "
              "walk the page tables.",
              format_bytes(misses.working_bytes).text, data, format_rounded(misses.pages).text,
              format_count(diagnosis->geometry.tlb_entries).text, 100 * misses.walks, access_noun(access));
    if (cost_is_calibrated(diagnosis->costs, "page_walk"))
        texts_add(finding->evidence, "A walk takes %.0f cycles, as measured on this machine.",
                  diagnosis->costs->page_walk);
    if (misses.walks < 0.5 && is_chained(access) && cost_is_calibrated(diagnosis->costs, "second_tlb"))
        texts_add(finding->evidence, "Most of the rest need the TLB's second level, which adds %.0f cycles.",
                  diagnosis->costs->second_tlb);
    if (misses.huge_saving < misses.tlb_cycles / 2) {
        texts_add(finding->evidence,
                  "With huge pages one still takes %.0f, as it does where a host maps them with small ones.",
                  diagnosis->costs->huge_page_walk);
        advise(finding, "pack the data onto fewer pages.");
    } else if (machine && g_strcmp0(machine->huge_pages, "never") == 0)
        advise(finding,
               "pack the data onto fewer pages, or turn on transparent huge pages, which are off on this machine.");
    else
        advise(finding,
               "use huge pages (madvise(MADV_HUGEPAGE), or for malloc GLIBC_TUNABLES=glibc.malloc.hugetlb=1), or "
               "pack the data onto fewer pages.");
}

const Rule tlb_miss_rule = {.cause = "tlb-miss", .demand = demand, .sampled_s = sampled_s, .explain = explain};
