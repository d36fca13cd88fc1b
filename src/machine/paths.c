#include "machine/paths.h"

#include "linux/sysroot.h"
#include "machine/text.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

bool path_is_inside(const char *path) {
    if (sysroot_is_host()) return access(path, F_OK) == 0;
    g_autofree char *root = sysroot_path("/");
    g_autofree char *whole = sysroot_path("%s", path);
    g_autofree char *real_root = realpath(root, NULL);
    g_autofree char *real = realpath(whole, NULL);
    return real_root && real && g_str_has_prefix(real, real_root) && real[strlen(real_root)] == '/';
}

static void expand(const char *directory, char **components, const Cpus *cpus, GPtrArray *found) {
    if (!*components) {
        if (path_is_inside(directory)) g_ptr_array_add(found, g_strdup(directory));
        return;
    }
    const bool wild = strpbrk(*components, "*?[");
    g_autoptr(GPtrArray) names = wild ? sysroot_list("%s/", directory) : g_ptr_array_new();
    if (!wild) g_ptr_array_add(names, *components);
    FOR_EACH (const char, name, names) {
        const int64_t cpu = wild && cpus ? number_after(name, "cpu") : UNKNOWN;
        if ((wild && fnmatch(*components, name, 0) != 0) || (cpu >= 0 && !cpus_has(cpus, cpu))) continue;
        g_autofree char *path = g_strconcat(directory, "/", name, NULL);
        expand(path, components + 1, cpus, found);
    }
}

GPtrArray *paths_matching(const char *pattern, const Cpus *cpus) {
    GPtrArray *found = g_ptr_array_new_with_free_func(g_free);
    g_auto(GStrv) components = g_strsplit(pattern + 1, "/", -1);
    expand("", components, cpus, found);
    return found;
}
