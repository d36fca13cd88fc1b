#include "diagnose/machine/settings.h"

#include <string.h>

/* The fastest kind of core if there are several, and otherwise the last allowed CPU: the first does the housekeeping.
 */
static const char *suitable_cpus(const Machine *machine) {
    if (machine->core_kinds->len) return machine_fastest_kind(machine)->cpus;
    const char *last = machine->allowed_cpus ?: "CPUS";
    while (strpbrk(last, ",-")) last = strpbrk(last, ",-") + 1;
    return last;
}

/* The command is built from our own patterns, and a value that is not one plain word is quoted. */
static char *write_command(const SettingRule *rule, const Setting *setting, const char *want) {
    g_autofree char *target = setting_target(want);
    FOR_EACH (const SettingFiles, files, rule->files) {
        if (!target || g_strcmp0(files->pattern, setting->path) != 0) continue;
        g_autofree char *raw = setting_raw_of(files, target);
        g_autofree char *word = g_regex_match_simple("^[\\w+-]+\\z", raw, 0, 0) ? g_strdup(raw) : g_shell_quote(raw);
        return g_strdup_printf("echo %s | sudo tee %s", word, files->pattern);
    }
    return NULL;
}

static bool some_goal_accepts(const SettingRule *rule, const char *want) {
    for (Goal goal = 0; goal < GOAL_COUNT; goal++)
        if (rule->wants[goal] && (g_str_equal(rule->wants[goal], want) || setting_satisfies(want, rule->wants[goal])))
            return true;
    return false;
}

char *setting_fix(const Machine *machine, const Setting *setting, const char *want) {
    const SettingRule *rule = setting_rule(setting->name);
    if (!rule) return NULL;
    if (!rule->fix || !some_goal_accepts(rule, want)) return write_command(rule, setting, want);
    GString *fix = g_string_new(rule->fix);
    g_string_replace(fix, "{cpus}", suitable_cpus(machine), 0);
    return g_string_free(fix, false);
}

static Verdict verdict_of(const Machine *machine, const SettingRule *rule, const char *value, const char *want) {
    if (!setting_satisfies(value, want)) return rule->minor ? VERDICT_IMPROVABLE : VERDICT_WRONG;
    return rule->host && machine->hypervisor ? VERDICT_HIDDEN : VERDICT_OK;
}

static void blame(const SettingRule *rule, const Setting *setting, Goal goal, GPtrArray *findings) {
    Finding *finding = finding_add(findings, rule->cause ?: "machine-setting", NAN, CONFIDENCE_SHOWN);
    finding->source = SOURCE_COUNTED;
    finding->title = g_strdup_printf("%s: %s", rule->title, setting->value);
    texts_add(finding->evidence, "%s The goal \"%s\" wants %s.", rule->why, goal_names[goal], setting->wanted);
    finding->advice = g_strdup(setting->fix);
}

void judge_settings(Machine *machine, Goal goal, GPtrArray *findings) {
    machine->goal = g_strdup(goal_names[goal]);
    find_polling_siblings(machine, findings);
    FOR_EACH (Setting, setting, machine->settings) {
        const SettingRule *rule = setting_rule(setting->name);
        const char *want = rule ? rule->wants[goal] : NULL;
        if (!want || !setting->value) continue;
        setting->verdict = verdict_of(machine, rule, setting->value, want);
        if (setting->verdict != VERDICT_WRONG && setting->verdict != VERDICT_IMPROVABLE) continue;
        setting->wanted = g_strdup(want);
        setting->fix = setting_fix(machine, setting, want);
        if (setting->verdict == VERDICT_WRONG) blame(rule, setting, goal, findings);
    }
}
