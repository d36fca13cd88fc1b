#include "model/setting_rules.h"

#include "base/ini.h"

#include <string.h>

#define RULES "settings.ini"

const char *const goal_names[] = {"repeatable", "latency", "throughput", NULL};

static GPtrArray *parse_files(char **alternatives) {
    GPtrArray *list = g_ptr_array_new();
    for (; alternatives && *alternatives; alternatives++) {
        const char *names = strchrnul(*alternatives, ' ');
        SettingFiles *files = g_new(SettingFiles, 1);
        files->pattern = g_strndup(*alternatives, names - *alternatives);
        files->names = g_strsplit(names + (*names == ' '), " ", -1);
        g_ptr_array_add(list, files);
    }
    return list;
}

static SettingRule *parse_rule(const char *name) {
#define TEXT(key) .key = g_strdup(ini_value(RULES, name, #key))
#define FLAG(key) .key = ini_value(RULES, name, #key) != NULL
    g_auto(GStrv) alternatives = ini_list(RULES, name, "read");
    SettingRule rule = {.name = g_strdup(name),
                        .files = parse_files(alternatives),
                        TEXT(title),
                        TEXT(each),
                        TEXT(boot),
                        TEXT(reader),
                        TEXT(argument),
                        TEXT(why),
                        TEXT(fix),
                        TEXT(cause),
                        FLAG(minor),
                        FLAG(host),
                        FLAG(tune),
                        FLAG(slow)};
    for (Goal goal = 0; goal < GOAL_COUNT; goal++)
        rule.wants[goal] = g_strdup(ini_value(RULES, name, goal_names[goal]));
    return g_memdup2(&rule, sizeof rule);
}

const GPtrArray *setting_rules(void) {
    static GPtrArray *rules;
    if (rules) return rules;
    rules = g_ptr_array_new();
    FOR_EACH (const char, name, ini_sections(RULES)) g_ptr_array_add(rules, parse_rule(name));
    return rules;
}

const SettingRule *setting_rule(const char *name) {
    const size_t length = strcspn(name, "/"); /* a rule for `each` file makes RULE/FILE */
    FOR_EACH (const SettingRule, rule, setting_rules())
        if (strlen(rule->name) == length && strncmp(rule->name, name, length) == 0) return rule;
    return NULL;
}

char *setting_title(const char *name) {
    const SettingRule *rule = setting_rule(name);
    const char *file = strchr(name, '/');
    return rule ? g_strjoin(" ", rule->title, file ? file + 1 : NULL, NULL) : g_strdup(name);
}

static const char *after(const char *text, const char *prefix) {
    const size_t length = strlen(prefix);
    return strncmp(text, prefix, length) == 0 ? text + length : NULL;
}

static bool one_satisfies(const char *value, const char *want) {
    const char *most = after(want, "at most "), *least = after(want, "at least "), *banned = after(want, "not ");
    if (most) return g_ascii_strtod(value, NULL) <= g_ascii_strtod(most, NULL);
    if (least) return g_ascii_strtod(value, NULL) >= g_ascii_strtod(least, NULL);
    g_auto(GStrv) choices = g_strsplit(banned ?: want, " or ", -1);
    return g_strv_contains((const char *const *)choices, value) == !banned;
}

bool setting_satisfies(const char *value, const char *want) {
    g_auto(GStrv) values = g_strsplit(value, SETTING_SEPARATOR, -1);
    for (char **one = values; *one; one++)
        if (!one_satisfies(*one, want)) return false;
    return true;
}

char *setting_target(const char *want) {
    if (after(want, "not ")) return NULL;
    const char *first = after(want, "at most ") ?: after(want, "at least ") ?: want;
    return g_strndup(first, strcspn(first, " "));
}

char *setting_value_of(const SettingFiles *files, const char *raw) {
    for (char **pair = files->names; *pair; pair++) {
        const char *rest = after(*pair, raw);
        if (rest && *rest == '=') return g_strdup(rest + 1);
    }
    return g_strdup(raw);
}

char *setting_raw_of(const SettingFiles *files, const char *value) {
    for (char **pair = files->names; *pair; pair++) {
        const size_t length = strcspn(*pair, "=");
        if (g_strcmp0(after(*pair + length, "="), value) == 0) return g_strndup(*pair, length);
    }
    return g_strdup(value);
}

/* tuned asks through /dev/cpu_dma_latency, so its profile counts only when that could not be read. */
int64_t latency_limit_us(const Machine *machine, const char **setting) {
    const char *const sources[] = {machine_setting(machine, "latency-limit") ? "latency-limit" : "tuned-latency-limit",
                                   "cpu-latency-limit"};
    int64_t least = UNKNOWN;
    for (size_t i = 0; i < G_N_ELEMENTS(sources); i++) {
        g_auto(GStrv) values = g_strsplit(machine_setting(machine, sources[i]) ?: "", SETTING_SEPARATOR, -1);
        for (char **value = values; *value; value++) {
            const int64_t limit = g_ascii_strtoll(*value, NULL, 10);
            if (!g_ascii_isdigit(**value) || (least != UNKNOWN && limit >= least)) continue;
            least = limit;
            if (setting) *setting = sources[i];
        }
    }
    return least;
}
