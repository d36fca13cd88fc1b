#include "jobs/machine.h"

#include "diagnose/machine/settings.h"
#include "linux/files.h"
#include "linux/sysroot.h"
#include "machine/cpuid.h"
#include "machine/describe.h"
#include "machine/snapshot.h"
#include "machine/trial.h"

static bool capture(const Machine *machine, const char *path, GError **error) {
    g_autoptr(GBytes) archive = file_check_writable(path, error) ? snapshot_capture(machine, error) : NULL;
    return archive && file_replace(path, g_bytes_get_data(archive, NULL), g_bytes_get_size(archive), error);
}

Run *machine_job(const MachineRequest *request, GError **error) {
    if (!snapshot_use(request->sysroot, error)) return NULL;
    g_autoptr(GPtrArray) dump = request->cpuid ? cpuid_read(request->cpuid, error) : NULL;
    if (request->cpuid && !dump) return NULL;
    g_autoptr(Run) run = run_create("machine");
    run->machine = dump && !request->sysroot ? machine_describe_dump(dump) : machine_describe(0, DETAIL_FULL, dump);
    if (request->capture && !capture(run->machine, request->capture, error)) return NULL;
    return g_steal_pointer(&run);
}

Run *check_job(const char *sysroot, Goal goal, double seconds, GError **error) {
    if (!snapshot_use(sysroot, error)) return NULL;
    Run *run = run_create("check");
    run->machine = machine_describe(0, DETAIL_FULL, NULL);
    if (sysroot_is_host() && seconds > 0) {
        trial_run(run->machine, seconds);
        if (!run->machine->trial) texts_add(run->warnings, "Nothing was measured: a thread could not be pinned.");
    }
    judge_settings(run->machine, goal, run->findings);
    judge_trial(run->machine, goal, run->findings);
    return run;
}
