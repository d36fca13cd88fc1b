#include "formats/perf_data/data_source.h"

#include <linux/perf_event.h>

enum { LEVEL_L2_MISS_BUFFER = 5, LEVEL_MEMORY_SIDE_CACHE = 6, LEVEL_UNCACHED = 8 }; /* newer than Linux 6.1 */

static const ServedBy by_number[16] = {
    [PERF_MEM_LVLNUM_L1] = SERVED_L1,
    [PERF_MEM_LVLNUM_LFB] = SERVED_FILL_BUFFER,
    [LEVEL_L2_MISS_BUFFER] = SERVED_FILL_BUFFER,
    [PERF_MEM_LVLNUM_L2] = SERVED_L2,
    [PERF_MEM_LVLNUM_L3] = SERVED_L3,
    [PERF_MEM_LVLNUM_ANY_CACHE] = SERVED_L3,
    [PERF_MEM_LVLNUM_L4] = SERVED_L4,
    [LEVEL_MEMORY_SIDE_CACHE] = SERVED_L4,
    [PERF_MEM_LVLNUM_RAM] = SERVED_DRAM,
    [PERF_MEM_LVLNUM_PMEM] = SERVED_FAR_MEMORY,
    [PERF_MEM_LVLNUM_CXL] = SERVED_FAR_MEMORY,
    [PERF_MEM_LVLNUM_IO] = SERVED_UNCACHED,
    [LEVEL_UNCACHED] = SERVED_UNCACHED,
};

/* The older form. The first match counts: IBS sets both L3 and a remote cache for a hit within its own complex. */
static const struct {
    unsigned bits;
    ServedBy level;
} by_bit[] = {
    {PERF_MEM_LVL_L1, SERVED_L1},
    {PERF_MEM_LVL_LFB, SERVED_FILL_BUFFER},
    {PERF_MEM_LVL_L2, SERVED_L2},
    {PERF_MEM_LVL_L3, SERVED_L3},
    {PERF_MEM_LVL_LOC_RAM, SERVED_DRAM},
    {PERF_MEM_LVL_REM_RAM1 | PERF_MEM_LVL_REM_RAM2, SERVED_REMOTE_DRAM},
    {PERF_MEM_LVL_REM_CCE1 | PERF_MEM_LVL_REM_CCE2, SERVED_REMOTE_CACHE},
    {PERF_MEM_LVL_IO | PERF_MEM_LVL_UNC, SERVED_UNCACHED},
};

static ServedBy level_of(union perf_mem_data_src source, bool contended) {
    ServedBy level = by_number[source.mem_lvl_num];
    for (size_t i = 0; !level && i < G_N_ELEMENTS(by_bit); i++)
        if (source.mem_lvl & by_bit[i].bits) level = by_bit[i].level;
    const bool remote = source.mem_remote ? source.mem_hops != PERF_MEM_HOPS_0 : level == SERVED_REMOTE_CACHE;
    if (contended) return remote ? SERVED_REMOTE_CACHE : SERVED_OTHER_CORE;
    if ((source.mem_lvl & (PERF_MEM_LVL_HIT | PERF_MEM_LVL_MISS)) == PERF_MEM_LVL_MISS && level <= SERVED_L4)
        return level >= SERVED_L3 ? SERVED_PAST_L3 : SERVED_PAST_L1;
    if (level == SERVED_DRAM) return remote ? SERVED_REMOTE_DRAM : SERVED_DRAM;
    if (source.mem_remote && level >= SERVED_L2 && level <= SERVED_L4)
        return remote ? SERVED_REMOTE_CACHE : SERVED_OTHER_CORE;
    return level;
}

DataSource data_source_decode(uint64_t bits) {
    const union perf_mem_data_src source = {.val = bits};
    const bool contended = (source.mem_snoop & PERF_MEM_SNOOP_HITM) || (source.mem_snoopx & PERF_MEM_SNOOPX_PEER);
    return (DataSource){.loads = source.mem_op & PERF_MEM_OP_LOAD,
                        .stores = source.mem_op & PERF_MEM_OP_STORE,
                        .locked = source.mem_lock & PERF_MEM_LOCK_LOCKED,
                        .missed_tlb = source.mem_dtlb & PERF_MEM_TLB_MISS,
                        .snooped = (source.mem_snoop & ~PERF_MEM_SNOOP_NA) || source.mem_snoopx,
                        .contended = contended,
                        .level = level_of(source, contended)};
}
