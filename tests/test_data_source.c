/* Where a memory sample's data came from, as each vendor's driver encodes it. */
#include "formats/perf_data/data_source.h"

#include <linux/perf_event.h>

#define S PERF_MEM_S
#define LOAD S(OP, LOAD)
#define HIT(level) (S(LVL, HIT) | S(LVL, level))
#define REMOTE S(REMOTE, REMOTE)

static void test_levels(void) {
    static const struct {
        const char *name;
        uint64_t bits;
        ServedBy level;
        bool contended;
    } cases[] = {
        {"Intel L1", LOAD | HIT(L1) | S(LVLNUM, L1) | S(SNOOP, NONE), SERVED_L1},
        {"Intel before level numbers", LOAD | HIT(LFB), SERVED_FILL_BUFFER},
        {"Intel clean snoop", LOAD | HIT(L3) | S(LVLNUM, L3) | S(SNOOP, HIT), SERVED_L3},
        {"Intel HITM", LOAD | HIT(L3) | S(LVLNUM, L3) | S(SNOOP, HITM), SERVED_OTHER_CORE, true},
        {"Intel old remote HITM", LOAD | HIT(REM_CCE1) | S(SNOOP, HITM), SERVED_REMOTE_CACHE, true},
        {"Intel remote forward", LOAD | S(LVL, HIT) | S(LVLNUM, ANY_CACHE) | REMOTE | S(SNOOPX, FWD),
         SERVED_REMOTE_CACHE},
        {"Intel remote RAM", LOAD | S(LVL, HIT) | S(LVLNUM, RAM) | REMOTE, SERVED_REMOTE_DRAM},
        {"Intel unknown miss", LOAD | S(LVL, MISS) | S(LVL, L3) | S(LVLNUM, L3), SERVED_PAST_L3},
        {"Intel store miss", S(OP, STORE) | S(LVL, MISS) | S(LVL, L1) | S(LVLNUM, NA), SERVED_PAST_L1},
        {"IBS own complex", LOAD | HIT(L3) | S(LVL, REM_CCE1) | S(LVLNUM, NA), SERVED_L3},
        {"IBS near complex", LOAD | HIT(REM_CCE1) | S(LVLNUM, ANY_CACHE) | REMOTE | S(HOPS, 0), SERVED_OTHER_CORE},
        {"IBS far HITM", LOAD | HIT(REM_CCE2) | S(LVLNUM, ANY_CACHE) | REMOTE | S(HOPS, 1) | S(SNOOP, HITM),
         SERVED_REMOTE_CACHE, true},
        {"IBS RAM", LOAD | HIT(LOC_RAM) | S(LVLNUM, RAM), SERVED_DRAM},
        {"IBS CXL", LOAD | S(LVLNUM, CXL), SERVED_FAR_MEMORY},
        {"SPE peer", LOAD | HIT(L2) | S(LVLNUM, L2) | S(SNOOPX, PEER), SERVED_OTHER_CORE, true},
        {"SPE store", S(OP, STORE) | S(LVL, NA) | S(LVLNUM, NA) | S(SNOOP, NA), SERVED_UNKNOWN},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        const DataSource source = data_source_decode(cases[i].bits);
        g_test_message("%s", cases[i].name);
        g_assert_cmpstr(served_names[source.level], ==, served_names[cases[i].level]);
        g_assert_cmpint(source.contended, ==, cases[i].contended);
    }
}

static void test_no_access(void) {
    const DataSource source = data_source_decode(S(OP, NA) | S(LVL, NA) | S(SNOOP, NA) | S(LOCK, NA) | S(TLB, NA));
    g_assert_false(source.loads || source.stores || source.snooped || source.locked || source.missed_tlb);
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/data-source/levels", test_levels);
    g_test_add_func("/data-source/no-access", test_no_access);
    return g_test_run();
}
