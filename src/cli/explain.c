#include "cli/report.h"
#include "cli/saved.h"
#include "jobs/load.h"
#include "linux/files.h"
#include "render/glossary.h"

#include <string.h>
#include <unistd.h>

enum { MOST_SUGGESTIONS = 8 };

typedef struct {
    int run;
    bool glossary;
} Settings;

static int explain_run(Invocation *invocation, Run *run) {
    g_autoptr(GError) error = NULL;
    return command_deliver(invocation, run, saved_run_prepare(run), &error) ? 0 : command_fail(invocation, error);
}

/* The text goes through every run of a paste. A document holds one. */
static int explain_several(Invocation *invocation, const GPtrArray *runs) {
    FOR_EACH (Run, run, runs) {
        const char *label = run->counting ? run->counting->label : NULL;
        if (!invocation->json)
            terminal_print(&invocation->terminal, STYLE_DIM, "%sRun %u of %u%s%s\n", run_index ? "\n" : "",
                           run_index + 1, runs->len, label ? ": " : "", label ?: "");
        if (run_index == 0)
            texts_add(
                run->warnings,
                "This is the first of %u runs in the text. --run N picks one, and `cpuwhy diff FILE` compares them.",
                runs->len);
        const int code = explain_run(invocation, run);
        if (code || invocation->json) return code;
        invocation->save = invocation->html = NULL;
    }
    return 0;
}

static int explain_file(Invocation *invocation, const char *path) {
    const Settings *settings = invocation->settings;
    g_autoptr(GError) error = NULL;
    g_autoptr(GPtrArray) runs = load_runs_with_views(path, report_visitors, &error);
    if (!runs) return command_fail(invocation, error);
    if (settings->run > (int)runs->len)
        return command_misuse(invocation, "--run %d: %s holds only %u", settings->run, file_label(path), runs->len);
    if (runs->len > 1 && !settings->run) return explain_several(invocation, runs);
    return explain_run(invocation, runs->pdata[MAX(settings->run, 1) - 1]);
}

static int deliver_terms(const Invocation *invocation, const GPtrArray *terms,
                         void (*render)(const Terminal *, const GPtrArray *)) {
    if (invocation->html) return command_misuse(invocation, "--html needs a file to explain, not a term");
    g_autoptr(GError) error = NULL;
    g_autofree char *document = terms_to_text(terms);
    if (invocation->save && !file_replace(invocation->save, document, strlen(document), &error))
        return command_fail(invocation, error);
    if (invocation->json)
        terminal_print(&invocation->terminal, STYLE_PLAIN, "%s", document);
    else
        render(&invocation->terminal, terms);
    return 0;
}

static int explain_term(const Invocation *invocation, const GPtrArray *glossary, const char *name) {
    g_autoptr(GPtrArray) found = glossary_find(glossary, name);
    if (found->len) return deliver_terms(invocation, found, render_terms);
    g_autoptr(GPtrArray) near = glossary_near(glossary, name);
    g_autoptr(GString) message = g_string_new(NULL);
    g_string_printf(message, "%s: no such file or term", name);
    FOR_EACH (const Term, term, near)
        if (term_index < MOST_SUGGESTIONS)
            g_string_append_printf(message, "%s%s", term_index ? ", " : "; did you mean ", term->name);
    g_string_append(message, near->len ? "?" : " (cpuwhy explain --glossary lists the terms)");
    terminal_complain(message->str);
    return EXIT_USAGE;
}

static bool names_file(const char *word) {
    return g_str_equal(word, "-") || strchr(word, '/') || recording_is_at(word) ||
           (g_file_test(word, G_FILE_TEST_EXISTS) && !g_file_test(word, G_FILE_TEST_IS_DIR));
}

static int explain_main(Invocation *invocation) {
    const Settings *settings = invocation->settings;
    if (invocation->word_count == 0 && !settings->glossary)
        return isatty(STDIN_FILENO) ? command_misuse(invocation, "give a file or a term")
                                    : explain_file(invocation, "-");
    if (invocation->word_count == 1 && names_file(invocation->words[0]))
        return explain_file(invocation, invocation->words[0]);
    if (invocation->word_count > 1 && names_file(invocation->words[0]) && names_file(invocation->words[1]))
        return command_misuse(invocation, "explain takes one file; cpuwhy diff compares several");
    g_autoptr(GPtrArray) glossary = glossary_load();
    if (settings->glossary) return deliver_terms(invocation, glossary, render_glossary_page);
    g_autofree char *name = g_strjoinv(" ", invocation->words);
    return explain_term(invocation, glossary, name);
}

const Command explain_command = {
    .name = "explain",
    .summary = "diagnose a saved run, a recording or pasted counts; define a term",
    .usage = "explain [OPTION...] FILE\nexplain TERM",
    .examples = "cpuwhy explain run.json\ncpuwhy explain perf.data\nperf stat -d ./app 2>&1 | cpuwhy explain -\ncpuwhy "
                "explain false sharing",
    .options =
        (const Option[]){
            {"run", 0, "N", option_positive, offsetof(Settings, run), "of several runs in one text, only the Nth"},
            {"glossary", 0, NULL, option_flag, offsetof(Settings, glossary), "print every term and cause, as Markdown"},
            {0},
        },
    .settings_size = sizeof(Settings),
    .main = explain_main,
};
