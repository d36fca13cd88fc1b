/* A snapshot of /proc and /sys, with its CPUID dump and the journal of a tune. */
#include "fuzz.h"

#include "count/event.h"
#include "count/known_events.h"
#include "linux/sysroot.h"

extern const Command check_command, machine_command, tune_command;

static void read_pmus(const char *root) {
    sysroot_set(root);
    g_autoptr(Pmus) pmus = pmus_create();
    g_autoptr(GPtrArray) events = events_create();
    static const char *const names[] = {"cycles", "slots", "cpu/event=0x1c0,umask=1/", "imc/reads/", "sched:*", "?"};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) events_parse(pmus, names[i], events, NULL);
    sysroot_set(NULL);
}

void fuzz_machine(const GString *input) {
    const char *root = scratch_tree(input);
    const char *goal = (const char *[]){"repeatable", "latency", "throughput"}[input->len % 3];
    switch (input->len % 5) {
    case 0: INVOKE(machine_command, "--sysroot", root, "-v"); break;
    case 1: INVOKE(check_command, "--sysroot", root, "-v", "--for", goal); break;
    case 2: INVOKE(tune_command, "--sysroot", root, "--dry-run", "--for", goal); break;
    case 3: INVOKE(machine_command, "--sysroot", root, "--json", "--html=/dev/null"); break;
    default: INVOKE(tune_command, "--sysroot", root, "--reset"), read_pmus(root); break;
    }
}
