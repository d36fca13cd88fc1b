#include "cli/commands.h"
#include "cli/help.h"
#include "cli/invoke.h"
#include "cli/perf_words.h"
#include "linux/libraries.h"

int main(int argc, char **argv) {
    libraries_confine();
    const char *first = argc > 1 ? argv[1] : "--help";
    if (g_strv_contains((const char *[]){"--help", "-h", "help", NULL}, first)) {
        const Command *topic = argc > 2 ? command_named(argv[2]) : NULL;
        topic ? help_for_command(topic) : help_overview();
        return argc > 1 ? 0 : EXIT_USAGE;
    }
    if (g_str_equal(first, "--version") || g_str_equal(first, "version")) return puts("cpuwhy " CPUWHY_VERSION) < 0;
    int exit_code;
    if (perf_words_answer(argc - 1, argv + 1, &exit_code)) return exit_code;
    const Command *command = command_named(first);
    return command ? command_invoke(command, argc - 1, argv + 1) : command_invoke(&run_command, argc, argv);
}
