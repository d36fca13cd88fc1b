/* What the kernel says that the processor is, and what it runs under. */
#pragma once

#include "model/machine.h"

/* The vendor, model, extensions and clocks. `cpuinfo` is the text of /proc/cpuinfo, or NULL. */
void identity_read_processor(Machine *machine, const char *cpuinfo, int first_cpu);

/* The hypervisor, unless CPUID has named it; the container, the kernel and the C library. */
void identity_read_system(Machine *machine, const char *cpuinfo);

/* Where a snapshot keeps what no file of /proc or /sys holds. */
#define SNAPSHOT_CPUID "/cpuwhy/cpuid"
#define SNAPSHOT_SYSTEM "/cpuwhy/system"
