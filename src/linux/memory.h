/* Another process's memory. */
#pragma once

#include "linux/maps.h"

/* Each returns how many bytes it moved, stopping at the first page that it cannot reach. */
size_t memory_read(pid_t tid, uint64_t address, void *bytes, size_t count);
size_t memory_write(pid_t tid, uint64_t address, const void *bytes, size_t count);

/* Reads `each` bytes from every one of up to IOV_MAX addresses in one system call. Fails unless it gets them all. */
bool memory_gather(pid_t tid, const uint64_t *addresses, size_t count, size_t each, void *bytes);

/* Those fault a page in as the process itself would, which fills a hole in shared memory, or wakes a userfaultfd
 * handler or a file server. The process's page map tells which pages are there already. It is a descriptor, or -1 where
 * the kernel has none, and then every page is taken to be there. It stops working at an exec. */
int pagemap_open(pid_t tid);

typedef enum { PAGE_UNTOUCHED, PAGE_SWAPPED, PAGE_RESIDENT } PageState;

/* How many bytes from this address on are in one state, up to `count`; 0 if it cannot be told. */
size_t pagemap_run(int pagemap, uint64_t address, size_t count, PageState *state);

/* Reads the pages that are there, with zeroes for those between them. */
size_t memory_read_resident(pid_t tid, int pagemap, uint64_t address, void *bytes, size_t count);

/* Whether reading the mapping is free of side effects: reading a device's registers is not. */
bool memory_is_safe_to_read(const Mapping *mapping);

/* The share of the resident memory of the mapping at this address that is in huge pages, or NAN. `smaps` is the text of
 * that file, and may be NULL. */
double memory_huge_share(const char *smaps, uint64_t address);

/* The NUMA node that holds a page, or that a CPU belongs to; -1 when unknown. */
int memory_node_of_page(pid_t pid, uint64_t address);
int memory_node_of_cpu(int cpu);
