#include "linux/kallsyms.h"

#include "linux/sysroot.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* "ADDRESS TYPE NAME", and for a module's a tab and "[module]". */
static bool parse_line(char *line, Kallsym *symbol) {
    char *rest;
    symbol->address = strtoull(line, &rest, 16);
    if (strnlen(rest, 4) < 4) return false;
    const char type = g_ascii_tolower(rest[1]);
    rest += 3;
    symbol->name = strsep(&rest, "\t\n");
    symbol->is_function =
        (type == 't' || type == 'w') && *symbol->name != '$' && !g_str_has_prefix(symbol->name, "__pfx_");
    symbol->module = rest && *rest == '[' ? g_strchomp(rest) : NULL;
    return true;
}

void kallsyms_each(const char *path, bool (*visit)(const Kallsym *symbol, void *context), void *context) {
    g_autofree char *running = sysroot_path("/proc/kallsyms"), *line = NULL;
    FILE *file = fopen(path ?: running, "re");
    if (!file) return;
    Kallsym symbol;
    for (size_t capacity = 0; getline(&line, &capacity, file) > 0;)
        if (parse_line(line, &symbol) && !visit(&symbol, context)) break;
    fclose(file);
}
