/* The tables that completion.zsh reads. */
#include "describe.h"

#include "cli/commands.h"

#include <string.h>

static void add_word(GString *script, const char *word) {
    g_autofree char *quoted = g_shell_quote(word);
    g_string_append_printf(script, " \\\n        %s", quoted);
}

/* Text inside one of _arguments' specifications. */
static void add_text(GString *specification, const char *text) {
    for (; *text; text++) g_string_append_printf(specification, "%s%c", strchr("[]:\\", *text) ? "\\" : "", *text);
}

static void add_offer(GString *specification, const char *label, Offer offer) {
    static const char *const actions[] = {[OFFER_NOTHING] = " ",
                                          [OFFER_FILES] = "_files",
                                          [OFFER_DIRECTORIES] = "_files -/",
                                          [OFFER_PROCESSES] = "_pids",
                                          [OFFER_PROGRAMS] = "_normal"};
    g_string_append_c(specification, ':');
    add_text(specification, label);
    if (offer.kind == OFFER_WORDS)
        g_string_append_printf(specification, ":(%s)", offer.words);
    else
        g_string_append_printf(specification, ":%s", actions[offer.kind]);
}

static void add_option(GString *script, const Option *option, bool by_letter) {
    g_autoptr(GString) specification = g_string_new(NULL);
    if (by_letter)
        g_string_printf(specification, "*-%c%s[", option->letter, option->value ? "+" : "");
    else
        g_string_printf(specification, "*--%s%s[", option->name, option->value ? "=" : "");
    add_text(specification, option->help);
    g_string_append_c(specification, ']');
    if (option->value) add_offer(specification, option->value, offer_for_option(option));
    add_word(script, specification->str);
}

static void add_command(GString *script, const Command *command) {
    g_string_append_printf(script, "\n_cpuwhy_for_%s() {\n    _arguments -s -S", command->name);
    g_autoptr(GArray) options = command_options(command);
    for (const Option *option = (Option *)options->data; option->name; option++) {
        add_option(script, option, false);
        if (option->letter) add_option(script, option, true);
    }
    const Offer offer = offer_for_operands(command);
    g_autoptr(GString) operands = g_string_new(offer.kind == OFFER_PROGRAMS ? "(-)*::" : "*");
    add_offer(operands, "argument", offer);
    if (offer.kind != OFFER_NOTHING) add_word(script, operands->str);
    g_string_append(script, "\n}\n");
}

void write_zsh_completion(GString *script) {
    g_string_append(script, "\n_cpuwhy_commands() {\n    subcommands=(");
    for (const Command *const *command = commands; *command; command++) {
        g_autofree char *entry = g_strconcat((*command)->name, ":", (*command)->summary, NULL);
        add_word(script, entry);
    }
    g_string_append(script, ")\n}\n");
    for (const Command *const *command = commands; *command; command++) add_command(script, *command);
    g_string_append(script, "\n_cpuwhy_dispatch \"$@\"\n");
}
