#include "machine/snapshot.h"

#include "base/data.h"
#include "formats/tar.h"
#include "linux/sysroot.h"
#include "machine/cpuid.h"
#include "machine/identity.h"
#include "machine/paths.h"
#include "machine/settings.h"
#include "machine/text.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static bool leads_out(const char *path) {
    g_autofree char *whole = sysroot_path("%s", path);
    return g_file_test(whole, G_FILE_TEST_EXISTS) && !path_is_inside(path);
}

bool snapshot_use(const char *directory, GError **error) {
    if (!directory) return true;
    if (!g_file_test(directory, G_FILE_TEST_EXISTS)) return fail(error, "%s: no such directory", directory);
    if (!g_file_test(directory, G_FILE_TEST_IS_DIR))
        return fail(error, "%s is not a directory; unpack a snapshot first: mkdir DIR && tar xf FILE -C DIR",
                    directory);
    g_autofree char *real = realpath(directory, NULL); /* so that a link to / is known for this machine */
    sysroot_set(real ?: directory);
    if (leads_out("/sys") || leads_out("/proc")) return fail(error, "%s: its sys or proc links out of it", directory);
    if (path_is_inside("/sys") || path_is_inside("/proc")) return true;
    g_autoptr(GPtrArray) deeper = paths_matching("/*/sys", NULL);
    if (deeper->len != 1) return fail(error, "%s is no snapshot: it has no sys or proc of its own", directory);
    g_autofree char *inner = sysroot_path("%s/..", (const char *)deeper->pdata[0]); /* archives often add a level */
    sysroot_set(inner);
    return true;
}

/* The snapshot is first a table from path to text. */
static void keep(GHashTable *files, const char *path, char *text) {
    if (text) g_hash_table_insert(files, g_strdup(path), text);
}

static void keep_matching(GHashTable *files, const char *pattern) {
    g_autoptr(GPtrArray) paths = paths_matching(pattern, NULL);
    FOR_EACH (const char, path, paths) keep(files, path, sysroot_read("%s", path));
}

static void keep_lines(GHashTable *files, const char *path, const char *wanted) {
    g_autofree char *text = path_is_inside(path) ? sysroot_read("%s", path) : NULL;
    g_autoptr(GRegex) filter = g_regex_new(wanted, G_REGEX_CASELESS | G_REGEX_RAW, 0, NULL);
    g_auto(GStrv) lines = text_lines(text);
    GString *kept = g_string_new(NULL);
    for (char **line = lines; *line; line++)
        if (g_regex_match(filter, *line, 0, NULL)) g_string_append_printf(kept, "%s\n", *line);
    keep(files, path, g_string_free(kept, !text));
}

/* Of the kernel's command line, only the options that are settings: others name disks, hosts and addresses. */
static void keep_settings(GHashTable *files) {
    g_autofree char *command_line = sysroot_read("/proc/cmdline");
    GString *options = g_string_new(NULL);
    FOR_EACH (const SettingRule, rule, setting_rules()) {
        FOR_EACH (const SettingFiles, source, rule->files) keep_matching(files, source->pattern);
        if (rule->each) keep_matching(files, rule->each);
        g_autofree char *value = rule->boot && command_line ? settings_boot_option(command_line, rule->boot) : NULL;
        if (value) g_string_append_printf(options, "%s=%s ", rule->boot, value);
    }
    keep(files, "/proc/cmdline", g_string_free(options, !command_line));
}

/* What was read from a device, a library or a cgroup with a telling name is written afresh, in the simplest form that
 * reads back the same. */
static void keep_derived(GHashTable *files, const Machine *machine) {
    const char *limit = machine_setting(machine, "latency-limit"), *swap = machine_setting(machine, "swap");
    const char *tuned_limit = machine_setting(machine, "tuned-latency-limit");
    if (limit) keep(files, "/dev/cpu_dma_latency", g_strdup(g_str_equal(limit, "none") ? "2000000000" : limit));
    if (swap) keep(files, "/proc/swaps", g_strdup(g_str_equal(swap, "on") ? "Filename\nswap" : "Filename"));
    if (tuned_limit) {
        keep(files, "/etc/tuned/active_profile", g_strdup("captured"));
        keep(files, "/etc/tuned/captured/tuned.conf", g_strconcat("[cpu]\nforce_latency=", tuned_limit, NULL));
    }
    if (machine_setting(machine, "cpu-quota"))
        keep(files, "/sys/fs/cgroup/cpu.max",
             machine->cpu_quota > 0 ? g_strdup_printf("%.0f 100000", machine->cpu_quota * 1e5) : g_strdup("max"));
    if (machine->memory_limit_bytes > 0)
        keep(files, "/sys/fs/cgroup/memory.max", g_strdup_printf("%" PRId64, machine->memory_limit_bytes));
    keep(files, SNAPSHOT_SYSTEM,
         g_strdup_printf("hypervisor=%s\ncontainer=%s\nlibc=%s\nlibc_build_id=%s", machine->hypervisor ?: "",
                         machine->container ?: "", machine->libc ?: "", machine->libc_build_id ?: ""));
    g_autoptr(GPtrArray) cpuid = sysroot_is_host() ? cpuid_ask(machine) : NULL;
    if (cpuid && cpuid->len) keep(files, SNAPSHOT_CPUID, cpuid_to_text(cpuid));
}

static GHashTable *gather(const Machine *machine) {
    GHashTable *files = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    g_auto(GStrv) patterns = text_lines(data_text("snapshot.txt"));
    for (char **pattern = patterns; *pattern; pattern++)
        if (**pattern == '/') keep_matching(files, *pattern);
    keep_matching(files, SNAPSHOT_CPUID);
    keep_lines(files, "/proc/cpuinfo", "^(?!serial|uid)");
    keep_lines(files, "/proc/self/status", "^(Cpus|Mems)_allowed_list");
    keep_settings(files);
    keep_derived(files, machine);
    return files;
}

GBytes *snapshot_capture(const Machine *machine, GError **error) {
    g_autoptr(GHashTable) files = gather(machine);
    return tar_of_texts(files, error);
}
