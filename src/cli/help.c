#include "cli/help.h"

#include "render/table.h"

static void print_lines(const Terminal *terminal, const char *heading, const char *prefix, const char *text) {
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    terminal_print(terminal, STYLE_BOLD, "\n%s\n", heading);
    for (char **line = lines; *line; line++) terminal_print(terminal, STYLE_PLAIN, "  %s%s\n", prefix, *line);
}

static void add_option(Table *table, const Option *option, char letter) {
    const char short_form[] = {'-', letter, ',', '\0'};
    table_cell(table, STYLE_PLAIN, "%-3s --%s %s", letter ? short_form : "", option->name, option->value ?: "");
    table_cell(table, STYLE_PLAIN, "%s", option->help);
}

static void add_common_option(Table *table, const Command *command, const Option *common) {
    char letter = common->letter;
    for (const Option *own = command->options; own && own->name; own++) {
        if (g_str_equal(own->name, common->name)) return;
        if (own->letter == letter) letter = 0;
    }
    add_option(table, common, letter);
}

void help_for_command(const Command *command) {
    const Terminal terminal = terminal_open(stdout, false);
    terminal_print(&terminal, STYLE_PLAIN, "cpuwhy %s: %s\n", command->name, command->summary);
    print_lines(&terminal, "Usage", "cpuwhy ", command->usage);
    terminal_print(&terminal, STYLE_BOLD, "\nOptions\n");
    Table *table = table_create("|");
    for (const Option *own = command->options; own && own->name; own++) add_option(table, own, own->letter);
    for (const Option *common = common_options; common->name; common++) add_common_option(table, command, common);
    table_finish(table, &terminal, 2);
    print_lines(&terminal, "Examples", "", command->examples);
}

void help_overview(const Command *const *commands) {
    const Terminal terminal = terminal_open(stdout, false);
    terminal_print(&terminal, STYLE_PLAIN,
                   "cpuwhy says why a program is slow, and why it is slower here than there.\n");
    print_lines(&terminal, "Usage", "cpuwhy ",
                "[OPTION...] -- PROGRAM [ARGUMENT...]\n-p PID\nCOMMAND --help\n--version");
    terminal_print(&terminal, STYLE_BOLD, "\nCommands\n");
    Table *table = table_create("|");
    for (; *commands; commands++) {
        table_cell(table, STYLE_PLAIN, "%s", (*commands)->name);
        table_cell(table, STYLE_PLAIN, "%s", (*commands)->summary);
    }
    table_finish(table, &terminal, 2);
    print_lines(&terminal, "Examples", "", "cpuwhy -- xz -9 -k big.tar\ncpuwhy -p 4242 --duration 5s");
}
