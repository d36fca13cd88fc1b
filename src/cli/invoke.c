#include "cli/invoke.h"

#include "cli/help.h"
#include "cli/perf_words.h"
#include "linux/descriptors.h"
#include "linux/files.h"
#include "report/reader.h"
#include "symbols/debuginfod.h"

#include <getopt.h>
#include <string.h>
#include <unistd.h>

enum { FIRST_LONG_CODE = 256 };

/* The tables in the form that getopt_long wants. */
typedef struct {
    GString *letters;
    GArray *longs;      /* struct option */
    GPtrArray *options; /* by code, less FIRST_LONG_CODE */
    guint own;          /* how many of them are the command's own */
} Grammar;

static bool is_optional(const Option *option) {
    return option->value && *option->value == '[';
}

static void grammar_add(Grammar *grammar, const Option *options) {
    for (const Option *option = options; option && option->name; option++) {
        const struct option entry = {option->name,
                                     is_optional(option) ? optional_argument
                                     : option->value     ? required_argument
                                                         : no_argument,
                                     NULL, FIRST_LONG_CODE + (int)grammar->options->len};
        g_array_append_val(grammar->longs, entry);
        g_ptr_array_add(grammar->options, (void *)option);
        if (option->letter)
            g_string_append_printf(grammar->letters, "%c%s", option->letter,
                                   is_optional(option) ? "::"
                                   : option->value     ? ":"
                                                       : "");
    }
}

/* getopt has taken the first value, and any others follow it. So may an optional one, where no program does. */
static bool parse_values(const Option *option, char **argv, bool wraps_program, void *member, GError **error) {
    const char *next = argv[optind];
    if (is_optional(option) && !optarg && !wraps_program && next && *next != '-' && !recording_is_at(next))
        optarg = argv[optind++];
    if (!option->parse(optarg, member, error)) return false;
    for (const char *more = option->value; more && (more = strchr(more + 1, ' '));) {
        if (!argv[optind]) return fail(error, "it takes %s", option->value);
        if (!option->parse(argv[optind++], member, error)) return false;
    }
    return true;
}

static bool apply_option(const Grammar *grammar, int code, char **argv, Invocation *invocation, GError **error) {
    FOR_EACH (const Option, option, grammar->options) {
        if (code != option->letter && code != FIRST_LONG_CODE + (int)option_index) continue;
        char *base = option_index < grammar->own ? invocation->settings : (void *)invocation;
        descriptors_keep_path(optarg);
        if (parse_values(option, argv, invocation->command->wraps_program, base + option->offset, error)) return true;
        g_prefix_error(error, "--%s: ", option->name);
        return false;
    }
    g_assert_not_reached();
}

static bool refuse(const Command *command, const char *option, GError **error) {
    const char *reason = command->why_not_offered ? command->why_not_offered(option) : NULL;
    return reason ? fail(error, "%s: %s", option, reason) : fail(error, "unknown option %s", option);
}

static bool parse_options(const Grammar *grammar, int argc, char **argv, Invocation *invocation, GError **error) {
    optind = opterr = 0;
    for (int code; (code = getopt_long(argc, argv, grammar->letters->str, (void *)grammar->longs->data, NULL)) != -1;) {
        if (code == ':') return fail(error, "%s needs a value", argv[optind - 1]);
        if (code == '?' && optopt >= FIRST_LONG_CODE) return fail(error, "%s takes no value", argv[optind - 1]);
        if (code == '?' && optopt) return refuse(invocation->command, (char[]){'-', optopt, '\0'}, error);
        if (code == '?') return refuse(invocation->command, argv[optind - 1], error);
        if (!apply_option(grammar, code, argv, invocation, error)) return false;
    }
    invocation->words = argv + optind;
    invocation->word_count = argc - optind;
    return true;
}

static bool parse(int argc, char **argv, Invocation *invocation, GError **error) {
    g_autoptr(GString) letters = g_string_new(invocation->command->wraps_program ? "+:" : ":");
    g_autoptr(GArray) longs = g_array_new(true, true, sizeof(struct option));
    g_autoptr(GPtrArray) options = g_ptr_array_new();
    Grammar grammar = {letters, longs, options};
    grammar_add(&grammar, invocation->command->options);
    grammar.own = options->len;
    grammar_add(&grammar, command_common_options(invocation->command));
    return parse_options(&grammar, argc, argv, invocation, error);
}

static char *expand_name(const char *pattern) {
    if (!pattern) return NULL;
    GString *name = g_string_new(NULL);
    for (const char *at = pattern; *at; at++) {
        const char escape = *at == '%' && at[1] && strchr("hp%", at[1]) ? *++at : '\0';
        if (escape == 'h')
            g_string_append(name, g_get_host_name());
        else if (escape == 'p')
            g_string_append_printf(name, "%d", getpid());
        else
            g_string_append_c(name, *at);
    }
    return g_string_free(name, false);
}

/* A recording cannot be made again from the report of it. */
static bool check_output(const char *option, const char *path, GError **error) {
    if (path && recording_is_at(path)) return fail(error, "%s would overwrite the recording %s", option, path);
    return !path || file_check_writable(path, error);
}

static bool check_outputs(const Invocation *invocation, GError **error) {
    for (char **word = invocation->words; *word && !invocation->command->wraps_program; word++)
        if (g_file_test(*word, G_FILE_TEST_IS_REGULAR) && !command_spares(invocation, *word, error)) return false;
    return check_output("--save", invocation->save, error) && check_output("--html", invocation->html, error) &&
           command_spares(invocation, invocation->save, error);
}

/* `cpuwhy -v top` must not start top(1). */
static bool check_program(const Invocation *invocation, const char *called_as, GError **error) {
    const char *word = invocation->words[0];
    const bool is_implied = !g_str_equal(called_as, invocation->command->name);
    return !is_implied || !word || g_str_equal(invocation->words[-1], "--") || !is_subcommand(word) ||
           fail(error,
                "%s is a subcommand: give it before the options, or put -- before it to measure a program of that name",
                word);
}

int command_invoke(const Command *command, int argc, char **argv) {
    g_autofree void *settings = g_malloc0(command->settings_size);
    Invocation invocation = {.command = command, .arguments = argv + 1, .words = argv + argc, .settings = settings};
    g_autoptr(GError) error = NULL;
    if (command->wraps_program) descriptors_note_inherited();
    if (!parse(argc, argv, &invocation, &error) || !check_program(&invocation, argv[0], &error))
        return command_misuse(&invocation, "%s", error->message);
    if (invocation.help) {
        help_for_command(command);
        return 0;
    }
    g_autofree char *save = expand_name(invocation.save), *html = expand_name(invocation.html);
    invocation.save = save;
    invocation.html = html;
    if (!check_outputs(&invocation, &error)) return command_fail(&invocation, error);
    invocation.terminal = terminal_open(command->wraps_program ? stderr : stdout, invocation.verbose);
    if (!(invocation.json && command->wraps_program)) debuginfod_set_listener(terminal_complain);
    return command->main(&invocation);
}
