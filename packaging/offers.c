#include "describe.h"

#include "base/ini.h"
#include "model/setting_rules.h"

#include <string.h>

static Offer one_of(const char *const *choices) {
    g_autofree char *words = g_strjoinv(" ", (char **)choices);
    return (Offer){OFFER_WORDS, g_intern_string(words)};
}

static Offer a_cause(void) {
    g_autoptr(GPtrArray) ids = g_ptr_array_copy((GPtrArray *)ini_sections("causes.ini"), NULL, NULL);
    g_ptr_array_add(ids, NULL);
    return one_of((const char *const *)ids->pdata);
}

/* Such as "fp|dwarf|lbr". */
static Offer choices_in(const char *word) {
    g_auto(GStrv) choices = g_strsplit(word, "|", -1);
    return strchr(word, '|') ? one_of((const char *const *)choices) : (Offer){OFFER_NOTHING};
}

Offer offer_for_option(const Option *option) {
    const char *value = option->value ?: "";
    if (g_str_equal(value, "FILE")) return (Offer){OFFER_FILES};
    if (g_str_equal(value, "DIR")) return (Offer){OFFER_DIRECTORIES};
    if (g_str_has_prefix(value, "PID")) return (Offer){OFFER_PROCESSES};
    if (g_str_has_prefix(value, "CAUSE")) return a_cause();
    if (g_str_equal(value, "GOAL")) return one_of(goal_names);
    return choices_in(value);
}

Offer offer_for_operands(const Command *command) {
    if (command->wraps_program) return (Offer){OFFER_PROGRAMS};
    if (strstr(command->usage, "FILE")) return (Offer){OFFER_FILES};
    return choices_in(strrchr(command->usage, ' ') + 1);
}
