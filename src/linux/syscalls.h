#pragma once

#include <stdint.h>

/* The name of a system call of this architecture, or NULL. */
const char *syscall_name(int64_t number);

/* The reverse, in any letter case; or -1. */
int64_t syscall_number(const char *name);
