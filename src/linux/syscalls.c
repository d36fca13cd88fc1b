#include "linux/syscalls.h"

#include <asm/unistd.h>
#include <glib.h>

static const char *const names[] = {
#include "syscall_names.h"
};

const char *syscall_name(int64_t number) {
    return number >= 0 && number < (int64_t)G_N_ELEMENTS(names) ? names[number] : NULL;
}

int64_t syscall_number(const char *name) {
    for (size_t number = 0; number < G_N_ELEMENTS(names); number++)
        if (names[number] && g_ascii_strcasecmp(names[number], name) == 0) return (int64_t)number;
    return -1;
}
