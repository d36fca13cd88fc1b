/* Which commands took the time. */
#pragma once

#include "model/hot_path.h"
#include "offcpu/wait_tracker.h"

typedef struct ProcessTally ProcessTally;

ProcessTally *process_tally_create(const Program *program);
void process_tally_destroy(ProcessTally *tally);

/* Nothing before this moment counts. */
void process_tally_start(ProcessTally *tally, double start_s);

/* From the Program's listener. */
void process_tally_follow(ProcessTally *tally, const PerfRecord *record);
void process_tally_wait(ProcessTally *tally, const WaitSample *wait);

/* Reads the command line of a process that has been sampled, and so may come to matter. */
void process_tally_sampled(ProcessTally *tally, Process *process);

/* Appends ProcessUse, with the most CPU time first. What they lack of `cpu_s` is shared out evenly: it is what each did
 * after it was last seen. */
void process_tally_report(const ProcessTally *tally, double cpu_s, double end_s, GPtrArray *uses);
