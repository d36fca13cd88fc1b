#include "describe.h"

#include "model/data.h"
#include "model/setting_rules.h"

#include <string.h>

static Offer one_of(const char *const *choices) {
    g_autofree char *words = g_strjoinv(" ", (char **)choices);
    return (Offer){OFFER_WORDS, g_intern_string(words)};
}

static Offer a_cause(void) {
    g_autoptr(GKeyFile) causes = data_key_file("causes.ini");
    g_auto(GStrv) ids = g_key_file_get_groups(causes, NULL);
    return one_of((const char *const *)ids);
}

Offer offer_for_option(const Option *option) {
    const char *value = option->value ?: "";
    if (g_str_equal(value, "FILE")) return (Offer){OFFER_FILES};
    if (g_str_equal(value, "DIR")) return (Offer){OFFER_DIRECTORIES};
    if (g_str_has_prefix(value, "PID")) return (Offer){OFFER_PROCESSES};
    if (g_str_has_prefix(value, "CAUSE")) return a_cause();
    if (g_str_equal(value, "GOAL")) return one_of(goal_names);
    if (!strchr(value, '|')) return (Offer){OFFER_NOTHING};
    g_autofree char *choices = g_strdelimit(g_strdup(value), "|", ' ');
    return (Offer){OFFER_WORDS, g_intern_string(choices)};
}

Offer offer_for_operands(const Command *command) {
    if (command->wraps_program) return (Offer){OFFER_PROGRAMS};
    return (Offer){strstr(command->usage, "FILE") ? OFFER_FILES : OFFER_NOTHING};
}
