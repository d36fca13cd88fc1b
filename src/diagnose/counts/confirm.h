/* Hardware counters as a check on what samples and traces suggest. */
#pragma once

#include "model/run.h"

/* Weighs the findings that have just been made from the Run's profile against its counts. A cause is confirmed when the
 * events that it needs were counted, and is cut down or dropped when they are too few to pay for it. One that stays
 * possible names what to count next. A counted cost that no finding explains becomes a finding with no place. The
 * findings stay sorted. Does nothing unless cycles were counted. */
void confirm_by_counters(Run *run);
