/* What a machine offers for watching it: PMUs, tracing and cache monitoring, and temperature sensors. */
#pragma once

#include "model/machine.h"

/* `cpuid` is a dump, which may be empty. */
void monitors_read_pmus(Machine *machine, const char *cpuinfo, const GPtrArray *cpuid);

void monitors_read_sensors(Machine *machine);
