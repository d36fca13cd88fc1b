#include "cli/help.h"

#include <locale.h>

/* Weak, so that a build has whichever commands its sources define. */
extern const Command run_command __attribute__((weak)), diff_command __attribute__((weak)),
    explain_command __attribute__((weak)), stat_command __attribute__((weak)), list_command __attribute__((weak)),
    machine_command __attribute__((weak)), check_command __attribute__((weak)), tune_command __attribute__((weak));

int main(int argc, char **argv) {
    setlocale(LC_CTYPE, "C.UTF-8"); /* for the widths of characters in tables */
    const Command *const all[] = {&run_command,  &diff_command,    &explain_command, &stat_command,
                                  &list_command, &machine_command, &check_command,   &tune_command};
    const Command *commands[G_N_ELEMENTS(all) + 1] = {0};
    for (size_t i = 0, count = 0; i < G_N_ELEMENTS(all); i++)
        if (all[i]) commands[count++] = all[i];
    const char *first = argc > 1 ? argv[1] : "--help";
    if (g_strv_contains((const char *[]){"--help", "-h", "help", NULL}, first))
        return help_overview(commands) ?: argc > 1 ? 0 : EXIT_USAGE;
    if (g_str_equal(first, "--version")) return puts("cpuwhy " CPUWHY_VERSION) < 0;
    for (const Command **command = commands; *command; command++)
        if (g_str_equal(first, (*command)->name)) return command_invoke(*command, argc - 1, argv + 1);
    return all[0] ? command_invoke(all[0], argc, argv) : EXIT_USAGE;
}
