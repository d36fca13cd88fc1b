#include "cli/help.h"

#include "cli/commands.h"
#include "render/table.h"

const Command overview = {
    .summary = "says why a program is slow, and why it is slower here than there",
    .usage = "[OPTION...] -- PROGRAM [ARGUMENT...]\n-p PID\nCOMMAND --help\n--version",
    .examples = "cpuwhy -- xz -9 -k big.tar\ncpuwhy -p 4242 --duration 5s",
};

static void print_lines(const Terminal *terminal, const char *heading, const char *prefix, const char *text) {
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    terminal_print(terminal, STYLE_BOLD, "\n%s\n", heading);
    for (char **line = lines; *line; line++) terminal_print(terminal, STYLE_PLAIN, "  %s%s\n", prefix, *line);
}

static void add_option(Table *table, const Option *option) {
    const char short_form[] = {'-', option->letter, ',', '\0'};
    table_cell(table, STYLE_PLAIN, "%-3s --%s %s", option->letter ? short_form : "", option->name, option->value ?: "");
    table_cell(table, STYLE_PLAIN, "%s", option->help);
}

static void print_also_accepted(const Terminal *terminal, const Option *options) {
    g_autoptr(GString) names = g_string_new(NULL);
    for (const Option *option = options; option && option->name; option++) {
        if (!option->help && option->letter) g_string_append_printf(names, " -%c", option->letter);
        if (!option->help) g_string_append_printf(names, " --%s", option->name);
    }
    if (!names->len) return;
    terminal_print(terminal, STYLE_BOLD, "\nAlso accepted, for other tools' command lines\n");
    terminal_paragraph(terminal, STYLE_PLAIN, 2, "%s", names->str + 1);
}

void help_for_command(const Command *command) {
    const Terminal terminal = terminal_open(stdout, false);
    terminal_print(&terminal, STYLE_PLAIN, "cpuwhy %s: %s\n", command->name, command->summary);
    print_lines(&terminal, "Usage", "cpuwhy ", command->usage);
    terminal_print(&terminal, STYLE_BOLD, "\nOptions\n");
    Table *table = table_create("|");
    g_autoptr(GArray) options = command_options(command);
    for (const Option *option = (Option *)options->data; option->name; option++) add_option(table, option);
    table_finish(table, &terminal, 2);
    print_also_accepted(&terminal, command->options);
    print_lines(&terminal, "Examples", "", command->examples);
}

void help_overview(void) {
    const Terminal terminal = terminal_open(stdout, false);
    terminal_print(&terminal, STYLE_PLAIN, "cpuwhy %s.\n", overview.summary);
    print_lines(&terminal, "Usage", "cpuwhy ", overview.usage);
    terminal_print(&terminal, STYLE_BOLD, "\nCommands\n");
    Table *table = table_create("|");
    for (const Command *const *command = commands; *command; command++) {
        table_cell(table, STYLE_PLAIN, "%s", (*command)->name);
        table_cell(table, STYLE_PLAIN, "%s", (*command)->summary);
    }
    table_finish(table, &terminal, 2);
    print_lines(&terminal, "Examples", "", overview.examples);
}
