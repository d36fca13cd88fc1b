/* From the windows that were verified to the counts of a whole run. */
#pragma once

#include "arch/counting_runner.h"
#include "model/run.h"

enum {
    ESTIMATED_INSTRUCTIONS,
    ESTIMATED_BRANCHES,
    ESTIMATED_LOADS,
    ESTIMATED_STORES,
    ESTIMATED_CYCLES,
    ESTIMATED_KINDS
};

/* A window's weight is the CPU time that it stands for. */
typedef struct {
    int replayed, verified;
    int64_t switches; /* of the program's, that taking windows caused */
    double weight, squared_weight, missed_weight;
    double calling_weight;                                         /* of the windows with system calls in them */
    double rates[ESTIMATED_KINDS], squared_rates[ESTIMATED_KINDS]; /* a second; weighted sums */
    double spent_s;                                                /* by the sandbox */
    double held_s;                                                 /* for which the program was kept from its CPU */
    const char *obstacle;                                          /* why no more were taken, or NULL; interned */
    bool by_stops;                                                 /* ptrace took them */
} WindowTally;

void window_tally_add(WindowTally *tally, const Executed *executed, double seconds, double clock_hz, double weight);

/* Adds the counts of user space and the IPC to the run, for this much CPU time. Where too few windows were verified it
 * adds only a count of instructions with no value, and the reason. */
void window_estimate(const WindowTally *tally, double user_s, double kernel_s, Run *run);
