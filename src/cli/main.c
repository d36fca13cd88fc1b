#include "cli/help.h"

#include <locale.h>

extern const Command run_command, diff_command, explain_command, stat_command, list_command, machine_command,
    check_command, tune_command;

static const Command *const commands[] = {&run_command,   &diff_command, &explain_command,
                                          &stat_command,  &list_command, &machine_command,
                                          &check_command, &tune_command, NULL};

int main(int argc, char **argv) {
    setlocale(LC_CTYPE, "C.UTF-8"); /* for the widths of characters in tables */
    const char *first = argc > 1 ? argv[1] : "--help";
    if (g_strv_contains((const char *[]){"--help", "-h", "help", NULL}, first)) {
        help_overview(commands);
        return argc > 1 ? 0 : EXIT_USAGE;
    }
    if (g_str_equal(first, "--version")) return puts("cpuwhy " CPUWHY_VERSION) < 0;
    for (const Command *const *command = commands; *command; command++)
        if (g_str_equal(first, (*command)->name)) return command_invoke(*command, argc - 1, argv + 1);
    return command_invoke(&run_command, argc, argv);
}
