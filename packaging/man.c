#include "describe.h"

#include "cli/commands.h"
#include "cli/help.h"

/* An unescaped hyphen or quote may be set as a character that no shell accepts. */
static void add_text(GString *page, const char *text) {
    g_autoptr(GString) escaped = g_string_new(text);
    static const char *const escapes[][2] = {{"\\", "\\e"},  {"-", "\\-"},   {"'", "\\(aq"},
                                             {"`", "\\(ga"}, {"~", "\\(ti"}, {"^", "\\(ha"}};
    for (size_t i = 0; i < G_N_ELEMENTS(escapes); i++) g_string_replace(escaped, escapes[i][0], escapes[i][1], 0);
    g_string_append_printf(page, "%s%s", *text == '.' ? "\\&" : "", escaped->str);
}

static void add_line(GString *page, const char *before, const char *text, const char *after) {
    g_string_append(page, before);
    add_text(page, text);
    g_string_append_printf(page, "%s\n", after);
}

static void add_block(GString *page, const char *heading, const char *before, const char *text) {
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    g_string_append_printf(page, ".SH %s\n.nf\n", heading);
    for (char **line = lines; *line; line++) add_line(page, before, *line, "");
    g_string_append(page, ".fi\n");
}

static void add_options(GString *page, const Command *command) {
    g_string_append(page, ".SH OPTIONS\n");
    g_autoptr(GArray) options = command_options(command);
    for (const Option *option = (Option *)options->data; option->name; option++) {
        g_string_append(page, ".TP\n");
        if (option->letter) g_string_append_printf(page, "\\fB\\-%c\\fR, ", option->letter);
        g_string_append(page, "\\fB\\-\\-");
        add_text(page, option->name);
        add_line(page, option->value ? "\\fR \\fI" : "", option->value ?: "", "\\fR");
        add_line(page, "", option->help, "");
    }
}

static void add_exit_status(GString *page, const Command *command) {
    g_string_append_printf(page, ".SH EXIT STATUS\n%s\n",
                           command->wraps_program
                               ? "That of the program, or 125 for a failure of cpuwhy's own.\n"
                                 "The report goes to standard error."
                               : "0, or 1 when a gate that was asked for fails, or 2 for bad usage or input.");
}

static void add_commands(GString *page) {
    g_string_append(page, ".SH DESCRIPTION\n"
                          "cpuwhy counts, samples and traces a program, measures and audits the machine,\n"
                          "and names the cause, the line, the evidence and the fix.\n"
                          "It needs neither root nor hardware counters.\n"
                          "With no command it is\n.BR cpuwhy\\-run (1).\n.SH COMMANDS\n");
    for (const Command *const *command = commands; *command; command++) {
        add_line(page, ".TP\n.BR cpuwhy\\-", (*command)->name, " (1)");
        add_line(page, "", (*command)->summary, "");
    }
    g_string_append(page, ".SH ENVIRONMENT\n"
                          ".TP\n.B NO_COLOR\nturns colour off\n"
                          ".TP\n.B DEBUGINFOD_URLS\nservers to ask for debug information; without it, none is asked\n"
                          ".TP\n.B XDG_CACHE_HOME\nwhere the results of\n.B cpuwhy mem\nare kept\n");
}

void write_man_page(GString *page, const Command *command) {
    const Command *subject = command ?: &overview;
    g_autofree char *name = g_strconcat("cpuwhy", command ? "-" : "", command ? command->name : "", NULL);
    g_autofree char *title = g_ascii_strup(name, -1);
    add_line(page, ".TH ", title, " 1 \"\" \"cpuwhy " CPUWHY_VERSION "\" \"cpuwhy manual\"\n.SH NAME");
    add_text(page, name);
    add_line(page, " \\- ", subject->summary, "");
    add_block(page, "SYNOPSIS", "\\fBcpuwhy\\fR ", subject->usage);
    if (command) {
        add_options(page, command);
        add_exit_status(page, command);
    } else {
        add_commands(page);
    }
    add_block(page, "EXAMPLES", "", subject->examples);
    add_line(page, command ? ".SH SEE ALSO\n.BR cpuwhy (1),\n" : ".SH SEE ALSO\n.BR libcpuwhy (3),\n",
             "and the manual in " CPUWHY_MANUAL ".", "");
}
