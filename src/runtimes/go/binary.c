#include "runtimes/go/binary.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_CACHED_ADDRESSES = 1 << 17 };

/* benchmarks/runtimes/go checks each row against that version's debug information. */
static const GoLayout layouts[] = {
    {18, 96, 144, 189, 312, 72, 192}, {19, 96, 144, 189, 312, 72, 192}, {20, 96, 144, 189, 312, 72, 192},
    {21, 96, 144, 188, 296, 72, 192}, {22, 96, 144, 191, 296, 72, 192}, {23, 96, 152, 199, 304, 72, 192},
    {24, 96, 152, 199, 304, 72, 192}, {25, 88, 144, 191, 296, 64, 184}, {26, 88, 144, 191, 304, 64, 184},
};

/* A name that ends in * is a prefix, which covers the function's closures and variants. */
static const struct {
    unsigned kind;
    const char *name;
} known_functions[] = {
    {CODE_SAVES_CALLER, "runtime.systemstack"},
    {CODE_SAVES_CALLER | CODE_CALLS_C, "runtime.asmcgocall"},
    {CODE_CALLS_C, "runtime.cgocall"},
    {CODE_SAVES_CALLER | CODE_GROWS_STACK | CODE_SCHEDULER, "runtime.morestack"},
    {CODE_HANDLES_SIGNAL | CODE_SCHEDULER, "runtime.sigtramp"},
    {CODE_OUTERMOST | CODE_SCHEDULER, "runtime.mcall"},
    {CODE_OUTERMOST | CODE_SCHEDULER, "runtime.gogo"},
    {CODE_OUTERMOST | CODE_SCHEDULER, "gogo"},
    {CODE_OUTERMOST | CODE_SCHEDULER, "runtime.clone"},
    {CODE_SCHEDULER, "runtime.mstart"},
    {CODE_SCHEDULER, "runtime.rt0_go"},
    {CODE_LEFT_GOROUTINE, "runtime.goschedImpl"},
    {CODE_LEFT_GOROUTINE, "runtime.preemptPark"},
    {CODE_POLLS, "runtime.netpoll"},
    {CODE_BACKGROUND | CODE_COLLECTOR, "runtime.gcBgMarkWorker*"},
    {CODE_BACKGROUND | CODE_COLLECTOR, "runtime.bgsweep"},
    {CODE_BACKGROUND | CODE_COLLECTOR, "runtime.bgscavenge"},
    {CODE_BACKGROUND | CODE_COLLECTOR, "runtime.forcegchelper"},
    {CODE_BACKGROUND, "os/signal.loop"},
    {CODE_BACKGROUND, "runtime/pprof.profileWriter"},
    {CODE_COLLECTOR, "runtime.GC"},
    {CODE_COLLECTOR, "runtime.gcAssistAlloc*"},
    {CODE_COLLECTOR, "runtime.gcDrain*"},
    {CODE_COLLECTOR, "runtime.gcStart*"},
    {CODE_COLLECTOR, "runtime.gcMarkDone*"},
    {CODE_COLLECTOR, "runtime.gcMarkTermination*"},
    {CODE_COLLECTOR, "runtime.gcWriteBarrier*"},
    {CODE_COLLECTOR, "gcWriteBarrier"},
    {CODE_COLLECTOR, "runtime.wbBufFlush*"},
    {CODE_COLLECTOR, "runtime.sweepone*"},
    {CODE_COLLECTOR, "runtime.(*sweepLocked).sweep*"},
    {CODE_COLLECTOR, "runtime.(*mheap).reclaim*"},
    {CODE_AWAITS_PEER, "runtime.chan*"},
    {CODE_AWAITS_PEER, "runtime.selectgo"},
    {CODE_AWAITS_PEER, "runtime.block"},
    {CODE_AWAITS_PEER, "sync.*"},
    {CODE_AWAITS_PEER, "internal/sync.*"},
    {CODE_ACCEPTS, "internal/poll.(*FD).Accept"},
};

static const GoLayout *layout_for(const char *version) {
    const char *number = version ? strstr(version, "go1.") : NULL;
    for (size_t i = 0; number && i < G_N_ELEMENTS(layouts); i++)
        if (layouts[i].minor == strtol(number + strlen("go1."), NULL, 10)) return &layouts[i];
    return NULL;
}

static char *describe_unknown(const Module *module, const GoBuild *build, bool has_table) {
    g_autofree char *name = g_path_get_basename(module_path(module));
    return g_strdup_printf("%s was built with %s, which cpuwhy does not know (it knows Go 1.%d to 1.%d): %s.", name,
                           build->version ?: "a Go older than 1.18", layouts[0].minor,
                           layouts[G_N_ELEMENTS(layouts) - 1].minor,
                           has_table ? "the lines at which its goroutines wait are missing"
                                     : "its stacks may be cut short, and its idle threads count as waiting");
}

GoBinary *go_binary_open(Module *module, char **problem) {
    const ElfFile *file = module_file(module);
    GoBuild build;
    if (!file || !go_build_read(file, &build)) return NULL;
    GoBinary binary = {module, module_go_table(module), layout_for(build.version), build.bss};
    if (!binary.table && binary.layout)
        *problem = g_strdup_printf("%s is a Go program whose table of functions cannot be read.", module_path(module));
    else if (!binary.layout)
        *problem = describe_unknown(module, &build, binary.table);
    if (!binary.table) return NULL;
    const bool is_x86 = file->header.e_machine == EM_X86_64;
    binary.g_register = is_x86 ? 14 : 28;
    binary.interrupted_pc = is_x86 ? 16 + 168 : 0; /* the record, then a ucontext_t up to its rip */
    binary.kinds = g_hash_table_new(NULL, NULL);
    return g_memdup2(&binary, sizeof binary);
}

void go_binary_close(GoBinary *binary) {
    g_hash_table_unref(binary->kinds);
    g_free(binary);
}

static unsigned kind_of_name(const char *name) {
    for (size_t i = 0; i < G_N_ELEMENTS(known_functions); i++) {
        const char *known = known_functions[i].name;
        const size_t length = strlen(known);
        if (strncmp(name, known, known[length - 1] == '*' ? length - 1 : length + 1) == 0)
            return known_functions[i].kind;
    }
    return 0;
}

static unsigned read_kind(GoBinary *binary, uint64_t offset) {
    const GoFunction *function = module_file(binary->module) ? go_table_function(binary->table, offset) : NULL;
    if (!function) return 0;
    unsigned kind = CODE_GO | (function->switches_stack ? CODE_SWITCHES : 0);
    if (go_table_is_standard(binary->table, offset)) kind |= CODE_STANDARD | kind_of_name(function->name);
    return function->is_outermost && !(kind & CODE_HANDLES_SIGNAL) ? kind | CODE_OUTERMOST : kind;
}

unsigned go_code_kind(GoBinary *binary, CodeAddress code) {
    void *key = GSIZE_TO_POINTER(code.offset), *kind;
    if (code.module != binary->module) return 0;
    if (g_hash_table_lookup_extended(binary->kinds, key, NULL, &kind)) return GPOINTER_TO_UINT(kind);
    if (g_hash_table_size(binary->kinds) >= MOST_CACHED_ADDRESSES) g_hash_table_remove_all(binary->kinds);
    g_hash_table_insert(binary->kinds, key, kind = GUINT_TO_POINTER(read_kind(binary, code.offset)));
    return GPOINTER_TO_UINT(kind);
}
