/* Names and published figures of microarchitectures, from data/processors.txt. */
#pragma once

#include "model/machine.h"

/* From the machine's vendor, family, model and stepping, fills in its microarchitecture and issue width, and its
 * second-level TLB if that is not yet known. */
void processor_look_up(Machine *machine);

/* The names of an Arm implementer and of one of its cores, or their numbers. The caller frees them. */
char *processor_arm_vendor(int64_t implementer);
char *processor_arm_name(int64_t implementer, int64_t part);
