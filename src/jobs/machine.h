/* `machine` and `check`. A `sysroot` is a snapshot's directory, or NULL for this machine. */
#pragma once

#include "model/run.h"
#include "model/setting_rules.h"

typedef struct {
    const char *sysroot;
    const char *cpuid;   /* a dump; with no sysroot, it is all that is read */
    const char *capture; /* where to write a snapshot */
} MachineRequest;

Run *machine_job(const MachineRequest *request, GError **error);

/* Judges the settings and, on this machine, a pinned trial of that many seconds; 0 leaves the trial out. */
Run *check_job(const char *sysroot, Goal goal, double seconds, GError **error);
