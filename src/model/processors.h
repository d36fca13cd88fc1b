/* Names and published figures of microarchitectures, from data/processors.txt. */
#pragma once

#include "model/machine.h"

/* From the machine's vendor, family, model and stepping, fills in its microarchitecture and issue width, and its
 * second-level TLB if that is not yet known. */
void processor_look_up(Machine *machine);

typedef struct {
    int width;      /* or 0 */
    char costs[32]; /* a key of data/cores.json, if the table names one */
} CoreDesign;

/* Of the machine's cores of one kind, which is a CoreKind's name; NULL when they are all alike. */
CoreDesign processor_core(const Machine *machine, const char *kind);

/* The names of an Arm implementer and of one of its cores, or their numbers. The caller frees them. */
char *processor_arm_vendor(int64_t implementer);
char *processor_arm_name(int64_t implementer, int64_t part);
