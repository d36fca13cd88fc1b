/* Reading a running process's memory in a way that it cannot notice: no page is faulted in on its behalf. */
#pragma once

#include "process/process_table.h"

/* Returns how many bytes it read. A page that the process has yet to touch reads as it would then: as zeroes, or from
 * its file. Reading stops at one that is swapped out, shared, or a device's or file server's. `tid` is any live thread.
 */
size_t process_read(Process *process, pid_t tid, uint64_t address, void *bytes, size_t count);

/* As memory_gather. */
bool process_gather(Process *process, pid_t tid, const uint64_t *addresses, size_t count, size_t each, void *bytes);

/* Reads as far as the last page that the process has touched: a stack may end at any page. */
size_t process_read_stack(Process *process, pid_t tid, uint64_t address, void *bytes, size_t count);
