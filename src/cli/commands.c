#include "cli/commands.h"

extern const Command record_command, report_command, annotate_command, script_command, export_command, diff_command,
    top_command, explain_command, stat_command, list_command, machine_command, check_command, tune_command, mem_command,
    lab_command;

// clang-format off
const Command *const commands[] = {
    &run_command, &top_command, &diff_command, &explain_command,
    &stat_command, &list_command,
    &record_command, &report_command, &annotate_command, &script_command, &export_command,
    &machine_command, &check_command, &tune_command,
    &mem_command, &lab_command,
    NULL,
};
// clang-format on

const Command *command_named(const char *name) {
    const Command *const *command = commands;
    while (*command && !g_str_equal(name, (*command)->name)) command++;
    return *command;
}

static void add_common_option(GArray *options, const Command *command, Option common) {
    for (const Option *own = command->options; own && own->name; own++) {
        if (g_str_equal(own->name, common.name)) return;
        if (own->letter == common.letter) common.letter = 0;
    }
    g_array_append_val(options, common);
}

GArray *command_options(const Command *command) {
    GArray *options = g_array_new(true, true, sizeof(Option));
    for (const Option *own = command->options; own && own->name; own++)
        if (own->help) g_array_append_val(options, *own);
    for (const Option *common = command_common_options(command); common->name; common++)
        add_common_option(options, command, *common);
    return options;
}
