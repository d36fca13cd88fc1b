/* Another process's memory. */
#pragma once

#include "linux/maps.h"

/* Each returns how many bytes it moved, stopping at the first page that it cannot reach. */
size_t memory_read(pid_t tid, uint64_t address, void *bytes, size_t count);
size_t memory_write(pid_t tid, uint64_t address, const void *bytes, size_t count);

/* Reads `each` bytes from every one of up to IOV_MAX addresses in one system call. Fails unless it gets them all. */
bool memory_gather(pid_t tid, const uint64_t *addresses, size_t count, size_t each, void *bytes);

/* Whether reading the mapping is free of side effects: reading a device's registers is not. */
bool memory_is_safe_to_read(const Mapping *mapping);

/* The share of the resident memory of the mapping at this address that is in huge pages, or NAN. `smaps` is the text of
 * that file, and may be NULL. */
double memory_huge_share(const char *smaps, uint64_t address);

/* The NUMA node that holds a page, or that a CPU belongs to; -1 when unknown. */
int memory_node_of_page(pid_t pid, uint64_t address);
int memory_node_of_cpu(int cpu);
