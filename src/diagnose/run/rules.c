#include "diagnose/run/context.h"

// clang-format off
#define EACH_RULE(X) \
    X(lock_contention) X(false_sharing) X(true_sharing) \
    X(memory_latency) X(memory_bandwidth) X(sparse_access) X(cache_conflict) X(tlb_miss) X(remote_memory) \
    X(branch_mispredict) \
    X(divider) X(denormals) X(dependency_chain) X(store_forwarding) X(split_access) X(aliasing) X(store_throughput) \
    X(frontend) X(not_vectorised) X(call_overhead) \
    X(allocator) X(page_faults) X(syscalls) X(waiting) X(cpu_starved)
// clang-format on

#define DECLARE(name) extern const Rule name##_rule;
#define ADDRESS(name) &name##_rule,

EACH_RULE(DECLARE)
const Rule *const rules[] = {EACH_RULE(ADDRESS) NULL};
