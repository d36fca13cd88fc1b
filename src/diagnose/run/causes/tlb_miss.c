/* An access to a page that the TLB does not hold waits for a walk of the page tables, even if its data is in cache. */
#include "diagnose/run/misses.h"

extern const Rule tlb_miss_rule;

static void attribution(Diagnosis *diagnosis, const Remainder *left) {
    FOR_EACH (const Site, site, left->loop->sites)
        attribute_site(diagnosis, &tlb_miss_rule, left->loop, site, misses_of(diagnosis, left->loop, site).walk_s,
                       CONFIDENCE_LIKELY);
}

static void explain(const Diagnosis *diagnosis, const Attribution *largest, Finding *finding) {
    const Access *access = largest->site->access;
    const Misses misses = misses_of(diagnosis, largest->loop, largest->site);
    const Machine *machine = diagnosis->run->machine;
    g_autofree char *data = data_phrase(access);
    texts_add(
        finding->evidence,
        "It uses %s of data on about %s small pages%s. The TLB holds %s, so %.0f%% of its %s walk the page tables.",
        format_bytes(misses.working_bytes).text, format_rounded(misses.pages).text, data,
        format_count(diagnosis->geometry.tlb_entries).text, 100 * misses.walks, access_noun(access));
    if (cost_is_calibrated(diagnosis->costs, "page_walk"))
        texts_add(finding->evidence, "A walk takes %.0f cycles here, as `cpuwhy mem` measured.",
                  diagnosis->costs->page_walk);
    if (machine && g_strcmp0(machine->huge_pages, "never") == 0)
        advise(finding,
               "pack the data onto fewer pages, or turn on transparent huge pages, which are off on this machine.");
    else
        advise(finding,
               "use huge pages (madvise(MADV_HUGEPAGE), or for malloc GLIBC_TUNABLES=glibc.malloc.hugetlb=1), or "
               "pack the data onto fewer pages.");
}

const Rule tlb_miss_rule = {
    .cause = "tlb-miss", .stage = STAGE_WAITS, .attribute_loop = attribution, .explain = explain};
