/* `tune`: change the machine's settings, run a program, and put them back. */
#pragma once

#include "model/run.h"
#include "model/setting_rules.h"

typedef struct {
    Goal goal;
    const char *cpus;    /* a list, or NULL to choose */
    const char *sysroot; /* or NULL */
    bool dry_run, reset;
} TuneRequest;

/* Leaves the changes in run->machine, which stays NULL if it failed before any was tried. `status` gets the program's,
 * as from wait(2), if it was started. */
bool tune_job(const TuneRequest *request, char *const *words, Run *run, int *status, GError **error);
