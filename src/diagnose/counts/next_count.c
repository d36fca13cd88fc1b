#include "diagnose/counts/next_count.h"

#include "metrics/catalog.h"

#include <inttypes.h>

#define TOP_DOWN "top-down" /* in place of an event: the CPU's family has level 1 */
#define ARM_APPLE 0x61      /* Linux knows only cycles and instructions on its cores */

/* The first row for the cause whose event the CPU has is taken. Every PMU has the events of the rows that name none. */
static const struct {
    const char *causes, *event, *options;
} suggestions[] = {
    {" branch-mispredict ", TOP_DOWN, "-M branch_mpki --topdown"},
    {" branch-mispredict ", NULL, "-M branch_mpki"},
    {" remote-memory ", "l1d.replacement", "-M llc_mpki,remote_mpki"},
    {" remote-memory ", "ls_dmnd_fills_from_sys.dram_io_far", "-M llc_mpki,remote_mpki"},
    {" memory-latency sparse-access memory-bandwidth ", "l1d_pend_miss.pending", "-M cache,memory"},
    {" memory-latency sparse-access memory-bandwidth ", "ls_alloc_mab_count", "-M cache,memory"},
    {" memory-latency sparse-access cache-conflict false-sharing true-sharing ", NULL, "-M cache"},
    {" tlb-miss ", NULL, "-M tlb"},
    {" frontend ", TOP_DOWN, "-M l1i_mpki,itlb_mpki --topdown"},
    {" frontend ", NULL, "-M l1i_mpki,itlb_mpki"},
    {" store-forwarding ", "ld_blocks.store_forward", "-M store_forward_pki"},
    {" store-forwarding ", "ls_bad_status2.stli_other", "-M store_forward_pki"},
    {" split-access ", "mem_inst_retired.split_loads", "-M split_pki"},
    {" split-access ", "mem_uops_retired.split_loads", "-M split_pki"},
    {" split-access ", "ls_misal_loads.ma64", "-M split_pki"},
    {" 4k-aliasing ", "ld_blocks.address_alias", "-M alias_pki"},
    {" 4k-aliasing ", "ld_blocks_partial.address_alias", "-M alias_pki"},
    {" store-throughput ", "exe_activity.bound_on_stores", "-M store_stall_share"},
    {" store-throughput ", "resource_stalls.sb", "-M store_stall_share"},
    {" dependency-chain ", "uops_executed.thread", "-M ilp --topdown"},
    {" store-forwarding split-access 4k-aliasing store-throughput divider denormals dependency-chain ", TOP_DOWN,
     "--topdown"},
};

static bool is_arm(const Machine *machine) {
    return g_strcmp0(machine->architecture, "aarch64") == 0;
}

static char *identity_of(const Machine *machine) {
    const uint64_t family = machine->family, model = machine->model, stepping = MAX(machine->stepping, 0);
    if (is_arm(machine))
        return g_strdup_printf("0x%016" PRIx64,
                               family << 24 | stepping / 16 << 20 | 0xf << 16 | model << 4 | stepping % 16);
    return g_strdup_printf("%s-%" PRIu64 "-%" PRIX64 "-%" PRIX64, machine->vendor, family, model, stepping);
}

/* Zen 2 and Zen 3 cannot say what the back end costs. */
static bool has(const Catalog *catalog, const char *event) {
    if (g_strcmp0(event, TOP_DOWN) == 0)
        return catalog->family && !catalog_event(catalog, "de_dis_uop_queue_empty_di0");
    return !event || catalog_event(catalog, event);
}

const char *next_count(const Machine *machine, const char *cause) {
    if (!machine || !machine->vendor || (is_arm(machine) && machine->family == ARM_APPLE)) return NULL;
    g_autofree char *cpu = identity_of(machine), *word = g_strdup_printf(" %s ", cause);
    g_autoptr(Catalog) catalog =
        catalog_create(cpu, machine->core_kinds->len > 1 && !is_arm(machine) ? "cpu_core" : "");
    for (size_t i = 0; i < G_N_ELEMENTS(suggestions); i++)
        if (g_strstr_len(suggestions[i].causes, -1, word) && has(catalog, suggestions[i].event))
            return suggestions[i].options;
    return NULL;
}
