#include "machine/settings.h"

#include "linux/sysroot.h"
#include "machine/paths.h"
#include "machine/text.h"

#include <errno.h>
#include <string.h>

enum { LONGEST_VALUE = 1024, MOST_DISTINCT_VALUES = 16 };

char *settings_read_file(const SettingFiles *files, const char *path) {
    g_autofree char *text = sysroot_read("%s", path);
    if (!text) return NULL;
    g_autofree char *selected = text_selected(text);
    g_autofree char *raw = g_strstrip(g_strdelimit(g_strndup(selected, LONGEST_VALUE), "\n", ' '));
    g_autofree char *value = setting_value_of(files, raw);
    errno = ENODATA;
    return *value ? g_steal_pointer(&value) : NULL;
}

static char *read_distinct(const SettingFiles *files, SettingQuery *query) {
    g_autoptr(GPtrArray) paths = paths_matching(files->pattern, query->cpus);
    g_autoptr(GPtrArray) values = g_ptr_array_new_with_free_func(g_free);
    FOR_EACH (const char, path, paths) {
        g_autofree char *value = settings_read_file(files, path);
        query->refused |= !value && (errno == EACCES || errno == EPERM);
        if (value && values->len < MOST_DISTINCT_VALUES &&
            !g_ptr_array_find_with_equal_func(values, value, g_str_equal, NULL))
            g_ptr_array_add(values, g_steal_pointer(&value));
    }
    if (!values->len) return NULL;
    g_ptr_array_add(values, NULL);
    return g_strjoinv(SETTING_SEPARATOR, (char **)values->pdata);
}

/* The last one wins, dashes and underscores are alike, and what follows "--" is for init. */
char *settings_boot_option(const char *command_line, const char *name) {
    g_auto(GStrv) words = g_strsplit_set(command_line, " \t\n", -1);
    const char *value = NULL;
    for (char **word = words; *word && !g_str_equal(*word, "--"); word++) {
        const size_t length = strcspn(*word, "=");
        g_autofree char *key = g_strdelimit(g_strndup(*word, length), "-", '_');
        if (g_str_equal(key, name)) value = (*word)[length] ? *word + length + 1 : "set";
    }
    return g_strdup(value);
}

static Setting *add_setting(Machine *machine, char *name) {
    Setting *setting = schema_append(machine->settings, &setting_schema);
    setting->name = name;
    return setting;
}

static void read_each(Machine *machine, const SettingRule *rule) {
    const SettingFiles plain = {.names = (char *[]){NULL}};
    g_autoptr(GPtrArray) paths = paths_matching(rule->each, NULL);
    FOR_EACH (const char, path, paths) {
        char *value = settings_read_file(&plain, path);
        if (value) add_setting(machine, g_strconcat(rule->name, strrchr(path, '/'), NULL))->value = value;
    }
}

static void read_one(Machine *machine, const SettingRule *rule, SettingQuery query, const char *command_line) {
    Setting *setting = add_setting(machine, g_strdup(rule->name));
    query.argument = rule->argument;
    if (rule->reader) setting->value = setting_reader(rule->reader)(&query);
    if (rule->boot && command_line)
        setting->value = settings_boot_option(command_line, rule->boot) ?: g_strdup("unset");
    FOR_EACH (const SettingFiles, files, rule->files) {
        if (!(setting->value = read_distinct(files, &query))) continue;
        setting->path = g_strdup(files->pattern);
        break;
    }
    if (setting->value) return;
    setting->verdict = rule->host && machine->hypervisor ? VERDICT_HIDDEN
                       : query.refused                   ? VERDICT_UNREADABLE
                                                         : VERDICT_ABSENT;
}

void settings_read(Machine *machine, const Cpus *cpus, const char *cpuinfo, bool slow_too) {
    g_autofree char *command_line = sysroot_read("/proc/cmdline");
    const SettingQuery query = {.machine = machine, .cpus = cpus, .cpuinfo = cpuinfo};
    FOR_EACH (const SettingRule, rule, setting_rules()) {
        if (rule->each)
            read_each(machine, rule);
        else if (slow_too || !rule->slow)
            read_one(machine, rule, query, command_line);
    }
}
