/* cpuwhy run: measures a program and diagnoses it. */
#pragma once

#include "linux/child.h"

typedef struct {
    const char *focus; /* or NULL */
    double delay_s;
    double duration_s; /* of the window; 0 for as long as the program runs */
    bool no_stop;
    bool runs_again;   /* so the command's descriptors are still needed */
    bool no_call_tree; /* which only a document or a page would show */
    ChildSetup setup;  /* for a command, or NULL */
    void *setup_context;
} RunOptions;

/* Runs a command to its end. `wait_status` is set unless the failure is cpuwhy's own, when it is -1: a command that
 * cannot be started has the shell's status, and no Run. */
Run *run_job_command(char *const *words, const RunOptions *options, int *wait_status, GError **error);

/* Watches running processes as one program, until the time is up, the first of them ends, or cpuwhy is interrupted. */
Run *run_job_processes(const pid_t *pids, size_t count, const RunOptions *options, GError **error);
