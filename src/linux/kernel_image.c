#include "linux/kernel_image.h"

#include "linux/sysroot.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

/* The symbol is near the top. Reading on to the end of the kernel's code would take tens of milliseconds. */
static Mapping find_start(void) {
    g_autofree char *path = sysroot_path("/proc/kallsyms");
    FILE *symbols = fopen(path, "re");
    Mapping kernel = {.end = UINT64_MAX};
    char line[1024], name[16];
    while (symbols && !kernel.path && fgets(line, sizeof line, symbols))
        if (sscanf(line, "%" SCNx64 " %*c %15s", &kernel.start, name) == 2 &&
            (g_str_equal(name, "_text") || g_str_equal(name, "_stext")))
            kernel.path = g_intern_string(name);
    if (symbols) fclose(symbols);
    return kernel;
}

/* The name, the size, the count of users, their names, the state and the address. */
static bool parse_module(const char *line, Mapping *module) {
    char name[64];
    uint64_t size;
    if (sscanf(line, "%63s %" SCNu64 " %*s %*s %*s %" SCNx64, name, &size, &module->start) != 3) return false;
    module->end = module->start + size;
    module->path = g_intern_string(name);
    return module->start;
}

GArray *kernel_mappings(void) {
    GArray *mappings = g_array_new(false, false, sizeof(Mapping));
    Mapping kernel = find_start(), module = {0};
    if (!kernel.path || !kernel.start) return mappings;
    g_autofree char *modules = sysroot_read("/proc/modules");
    char *rest = modules;
    for (const char *line; (line = strsep(&rest, "\n"));) {
        if (!parse_module(line, &module)) continue;
        g_array_append_val(mappings, module);
        if (module.start > kernel.start) kernel.end = MIN(kernel.end, module.start);
    }
    return g_array_prepend_val(mappings, kernel);
}
