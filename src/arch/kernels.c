#include "arch/kernels.h"

#include <stddef.h>
#include <string.h>

_Static_assert(offsetof(Sweep, to) == SWEEP_TO && offsetof(Sweep, rows) == SWEEP_ROWS &&
                   offsetof(Sweep, row_step) == SWEEP_ROW_STEP && offsetof(Sweep, lines) == SWEEP_LINES &&
                   offsetof(Sweep, offsets) == SWEEP_OFFSETS && offsetof(Sweep, delay) == SWEEP_DELAY,
               "the assembly reads a Sweep");
_Static_assert(sizeof(KernelShape) == 6 && sizeof(KernelEntry) == 16, "the assembly writes each KernelEntry");

Kernel kernel_find(KernelShape shape) {
    const KernelEntry *entry = kernel_entries;
    while (entry->run && memcmp(&entry->shape, &shape, sizeof shape) != 0) entry++;
    return entry->run;
}
