#include "linux/kernel_image.h"

#include "linux/kallsyms.h"
#include "linux/sysroot.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

/* The symbol is near the top. */
static bool seek_start(const Kallsym *symbol, void *kernel) {
    if (!g_str_equal(symbol->name, "_text") && !g_str_equal(symbol->name, "_stext")) return true;
    *(Mapping *)kernel = (Mapping){.start = symbol->address, .end = UINT64_MAX, .path = g_intern_string(symbol->name)};
    return false;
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
    Mapping kernel = {0}, module = {0};
    kallsyms_each(NULL, seek_start, &kernel);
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
