#include "diagnose/counts/topdown.h"

#define BACK_END(metric, cause, high, confidence) \
    { metric, cause, "backend_bound", high, CONFIDENCE_##confidence }

const TopdownNode topdown_nodes[] = {
    BACK_END("false_sharing", "false-sharing", 0.1, LIKELY),
    BACK_END("contested_accesses", "true-sharing", 0.1, POSSIBLE),
    BACK_END("store_fwd_blk", "store-forwarding", 0.1, LIKELY),
    BACK_END("4k_aliasing", "4k-aliasing", 0.2, LIKELY),
    BACK_END("split_loads", "split-access", 0.2, LIKELY),
    BACK_END("split_stores", "split-access", 0.2, LIKELY),
    BACK_END("dtlb_load", "tlb-miss", 0.2, LIKELY),
    BACK_END("dtlb_store", "tlb-miss", 0.2, LIKELY),
    BACK_END("remote_dram", "remote-memory", 0.1, LIKELY),
    BACK_END("remote_mem", "remote-memory", 0.1, LIKELY),
    BACK_END("mem_bandwidth", "memory-bandwidth", 0.3, LIKELY),
    BACK_END("mem_latency", "memory-latency", 0.3, LIKELY),
    BACK_END("dram_bound", "cache-miss", 0.1, LIKELY),
    BACK_END("l3_bound", "cache-miss", 0.15, LIKELY),
    BACK_END("l2_bound", "cache-miss", 0.15, LIKELY),
    BACK_END("store_bound", "store-throughput", 0.2, POSSIBLE),
    BACK_END("divider", "divider", 0.2, LIKELY),
    {"fp_assists", "denormals", "retiring", 0.1, CONFIDENCE_LIKELY},
    {"bad_speculation", "branch-mispredict", "bad_speculation", 0.15, CONFIDENCE_LIKELY},
    {"frontend_bound", "frontend", "frontend_bound", 0.3, CONFIDENCE_LIKELY},
    {"smt_contention", "smt-contention", "smt_contention", 0.2, CONFIDENCE_LIKELY},
    {0},
};

double topdown_share(const Totals *totals, const TopdownNode *node) {
    const double share = totals_metric(totals, node->metric), whole = totals_metric(totals, node->within);
    return share > whole ? whole : share;
}

bool topdown_is_refined(const GPtrArray *findings, const TopdownNode *node) {
    static const char *const kinds_of_miss[] = {"memory-bandwidth", "memory-latency", "remote-memory", "false-sharing",
                                                NULL};
    if (!g_str_equal(node->cause, "cache-miss") && !g_str_equal(node->cause, "store-throughput")) return false;
    FOR_EACH (const Finding, finding, findings)
        if (finding->share > 0 && g_strv_contains(kinds_of_miss, finding->cause)) return true;
    return false;
}
