/* What a sample's registers showed, as its raw data. The registers themselves may hold anything of the program's, such
 * as a key, and stay out of the file. */
#pragma once

#include "profile/kernel_entry.h"
#include "profile/sample_addresses.h"

/* Whether an event's samples may have it. A tracepoint's raw data is the kernel's. */
bool derived_may_be_in(const struct perf_event_attr *attr);

/* Either of these is all of the raw data. `count` is as from sample_addresses_find, for a sample at `code`. */
void derived_put_accesses(GByteArray *raw, CodeAddress code, const SeenAccess *seen, int count);
void derived_put_entry(GByteArray *raw, const KernelEntry *entry, bool in_kernel);

/* The reverse of the first; false if the raw data is neither. An entry has no accesses. */
bool derived_accesses(PerfBytes raw, CodeAddress code, SeenAccess seen[MOST_NEARBY], int *count);

/* The reverse of the second. The names point into the raw data. */
bool derived_entry(PerfBytes raw, KernelEntry *entry, bool *in_kernel);
