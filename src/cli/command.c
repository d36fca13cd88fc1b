#include "cli/command.h"

#include "cli/help.h"
#include "linux/files.h"

#include <getopt.h>
#include <string.h>
#include <unistd.h>

enum { FIRST_LONG_CODE = 256 };

const Option common_options[] = {
    {"save", 0, "FILE", option_text, offsetof(Invocation, save),
     "also write the JSON document; %h in the name is the host, %p cpuwhy's process id"},
    {"json", 0, NULL, option_flag, offsetof(Invocation, json), "print the JSON document in place of the text"},
    {"verbose", 'v', NULL, option_flag, offsetof(Invocation, verbose), "add the tables and the small findings"},
    {"help", 'h', NULL, option_flag, offsetof(Invocation, help), "show this help"},
    {0},
};

/* The tables in the form that getopt_long wants. */
typedef struct {
    GString *letters;
    GArray *longs;      /* struct option */
    GPtrArray *options; /* by code, less FIRST_LONG_CODE */
    guint own;          /* how many of them are the command's own */
} Grammar;

static void grammar_add(Grammar *grammar, const Option *options) {
    for (const Option *option = options; option && option->name; option++) {
        const struct option entry = {option->name, option->value ? required_argument : no_argument, NULL,
                                     FIRST_LONG_CODE + (int)grammar->options->len};
        g_array_append_val(grammar->longs, entry);
        g_ptr_array_add(grammar->options, (void *)option);
        if (option->letter) g_string_append_printf(grammar->letters, "%c%s", option->letter, option->value ? ":" : "");
    }
}

static bool apply_option(const Grammar *grammar, int code, Invocation *invocation, GError **error) {
    FOR_EACH (const Option, option, grammar->options) {
        if (code != option->letter && code != FIRST_LONG_CODE + (int)option_index) continue;
        char *base = option_index < grammar->own ? invocation->settings : (void *)invocation;
        if (option->parse(optarg, base + option->offset, error)) return true;
        g_prefix_error(error, "--%s: ", option->name);
        return false;
    }
    g_assert_not_reached();
}

static bool parse_options(const Grammar *grammar, int argc, char **argv, Invocation *invocation, GError **error) {
    optind = opterr = 0;
    for (int code; (code = getopt_long(argc, argv, grammar->letters->str, (void *)grammar->longs->data, NULL)) != -1;) {
        if (code == ':') return fail(error, "%s needs a value", argv[optind - 1]);
        if (code == '?' && optopt >= FIRST_LONG_CODE) return fail(error, "%s takes no value", argv[optind - 1]);
        if (code == '?' && optopt) return fail(error, "unknown option -%c", optopt);
        if (code == '?') return fail(error, "unknown option %s", argv[optind - 1]);
        if (!apply_option(grammar, code, invocation, error)) return false;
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
    grammar_add(&grammar, common_options);
    return parse_options(&grammar, argc, argv, invocation, error);
}

static char *expand_save_name(const char *pattern) {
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

int command_invoke(const Command *command, int argc, char **argv) {
    g_autofree void *settings = g_malloc0(command->settings_size);
    Invocation invocation = {.command = command, .settings = settings};
    g_autoptr(GError) error = NULL;
    if (!parse(argc, argv, &invocation, &error)) return command_misuse(&invocation, "%s", error->message);
    if (invocation.help) {
        help_for_command(command);
        return 0;
    }
    g_autofree char *save = invocation.save ? expand_save_name(invocation.save) : NULL;
    if (save && !file_check_writable(save, &error)) return command_fail(&invocation, error);
    invocation.save = save;
    invocation.terminal = terminal_open(command->wraps_program ? stderr : stdout, invocation.verbose);
    return command->main(&invocation);
}

static int failure_code(const Invocation *invocation) {
    return invocation->command->wraps_program ? EXIT_OWN_FAILURE : EXIT_USAGE;
}

int command_fail(const Invocation *invocation, const GError *error) {
    terminal_complain(error->message);
    return failure_code(invocation);
}

int command_misuse(const Invocation *invocation, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *problem = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *message = g_strdup_printf("%s (see cpuwhy %s --help)", problem, invocation->command->name);
    terminal_complain(message);
    return failure_code(invocation);
}

bool command_deliver(const Invocation *invocation, const Run *run, Renderer render, GError **error) {
    g_autofree char *document = invocation->save || invocation->json ? run_to_text(run) : NULL;
    /* Saved first, so that a closed pipe cannot cost the document; reported even if that fails. */
    const bool saved = !invocation->save || file_replace(invocation->save, document, strlen(document), error);
    FILE *stream = invocation->terminal.stream;
    if (invocation->json)
        fputs(document, stream);
    else
        render(&invocation->terminal, run);
    const bool lost = (fflush(stream) != 0 || ferror(stream)) && stream != stderr;
    return saved && (!lost || fail_errno(error, "cannot write the report"));
}
