#pragma once

#include <stdint.h>

/* Reads the kernel's symbols, which takes some tens of milliseconds. Until then no address is a lock's. */
void kernel_locks_load(void);

/* The kind of kernel lock that the code at this address spins for, interned; or NULL. */
const char *kernel_lock_at(uint64_t pc);
