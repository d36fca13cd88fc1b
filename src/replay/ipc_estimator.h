/* Measures instructions a second with no counters. A replay shows which register or stack slot counts the work, and how
 * many instructions each count takes; the thread's recent samples show how fast it moves. */
#pragma once

#include "process/process_table.h"
#include "sampling/sample.h"

#include "arch/stepper.h"

/* Keeps what the sample shows of the thread's registers and the top of its stack. */
void register_history_add(Thread *thread, const Sample *sample);

typedef struct IpcEstimator IpcEstimator;

/* Starts watching a replay from the thread's latest sample. Free with g_free. */
IpcEstimator *ipc_estimator_create(const Sample *sample, const uint8_t red_zone[RED_ZONE_BYTES]);
void ipc_estimator_step(IpcEstimator *estimator, const Step *step, const uint64_t *addresses);

/* Instructions a second; NAN with no counter, and 0 if it moves erratically, so that the calm moments of a loop are not
 * taken for all of it. The copy, in process `sandbox`, must be as the last step left it. */
double ipc_estimator_finish(IpcEstimator *estimator, Thread *thread, pid_t sandbox);
