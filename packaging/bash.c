/* The tables that completion.bash reads. */
#include "describe.h"

#include "cli/commands.h"

static void add_offer(GString *script, Offer offer) {
    static const char *const actions[] = {
        [OFFER_NOTHING] = ":",       [OFFER_FILES] = "_filedir",           [OFFER_DIRECTORIES] = "_filedir -d",
        [OFFER_PROCESSES] = "_pids", [OFFER_PROGRAMS] = "_cpuwhy_program", [OFFER_WORDS] = "_cpuwhy_words "};
    g_string_append_printf(script, "%s%s", actions[offer.kind], offer.words ?: "");
}

static void add_options(GString *script, const Command *command) {
    g_autoptr(GArray) options = command_options(command);
    g_autoptr(GString) all = g_string_new(NULL), valued = g_string_new(NULL);
    for (const Option *option = (Option *)options->data; option->name; option++) {
        g_string_append_printf(all, " --%s", option->name);
        if (option->value) g_string_append_printf(valued, " --%s", option->name);
        if (option->value && option->letter) g_string_append_printf(valued, " -%c", option->letter);
    }
    g_string_append_printf(script, "    %s)\n        options='%s'\n        valued='%s'\n        operands='",
                           command->name, all->str, valued->str);
    add_offer(script, offer_for_operands(command));
    g_string_append(script, "' ;;\n");
}

static void add_values(GString *script, const Command *command) {
    g_autoptr(GArray) options = command_options(command);
    for (const Option *option = (Option *)options->data; option->name; option++) {
        const Offer offer = offer_for_option(option);
        if (offer.kind == OFFER_NOTHING) continue;
        g_string_append_printf(script, "    %s:--%s", command->name, option->name);
        if (option->letter) g_string_append_printf(script, " | %s:-%c", command->name, option->letter);
        g_string_append(script, ") ");
        add_offer(script, offer);
        g_string_append(script, " ;;\n");
    }
}

void write_bash_completion(GString *script) {
    g_string_append(script, "\n_cpuwhy_commands() { commands='");
    for (const Command *const *command = commands; *command; command++)
        g_string_append_printf(script, " %s", (*command)->name);
    g_string_append(script, "'; }\n\n_cpuwhy_options() {\n    case $command in\n");
    for (const Command *const *command = commands; *command; command++) add_options(script, *command);
    g_string_append(script, "    esac\n}\n\n_cpuwhy_value() {\n    case $command:$prev in\n");
    for (const Command *const *command = commands; *command; command++) add_values(script, *command);
    g_string_append(script, "    esac\n}\n");
}
