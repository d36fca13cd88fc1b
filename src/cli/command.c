#include "cli/command.h"

#include "linux/files.h"
#include "machine/journal.h"
#include "model/run_secrets.h"
#include "render/html/html.h"
#include "report/reader.h"

#include <stdlib.h>
#include <string.h>

static const Option common_options[] = {
    {"save", 0, "FILE", option_text, offsetof(Invocation, save),
     "also write the JSON document; %h in the name is the host, %p cpuwhy's process id"},
    {"html", 0, "FILE", option_text, offsetof(Invocation, html),
     "also write the report as one web page, with pictures; %h and %p as in --save"},
    {"json", 0, NULL, option_flag, offsetof(Invocation, json), "print the JSON document in place of the text"},
    {"verbose", 'v', NULL, option_flag, offsetof(Invocation, verbose), "add the tables and the small findings"},
    {"help", 'h', NULL, option_flag, offsetof(Invocation, help), "show this help"},
    {0},
};

const Option *command_common_options(const Command *command) {
    return command->makes_no_run ? &common_options[G_N_ELEMENTS(common_options) - 2] : common_options;
}

/* With no links or dots, whether or not the file exists yet. */
static char *true_name(const char *path) {
    g_autofree char *folder = g_path_get_dirname(path), *name = g_path_get_basename(path);
    g_autofree char *true_folder = realpath(folder, NULL);
    return realpath(path, NULL) ?: g_build_filename(true_folder ?: folder, name, NULL);
}

bool is_same_file(const char *one, const char *other) {
    g_autofree char *first = one ? true_name(one) : NULL, *second = other ? true_name(other) : NULL;
    return first && second && g_str_equal(first, second);
}

bool command_spares(const Invocation *invocation, const char *path, GError **error) {
    return !is_same_file(invocation->html, path) ||
           fail(error, "--html would overwrite %s: give the page its own file", path);
}

bool command_may_write(const Invocation *invocation, const char *path, GError **error) {
    if (recording_is_at(path)) return fail(error, "that would overwrite the recording %s", path);
    if (is_same_file(invocation->save, path)) return fail(error, "--save would overwrite %s", path);
    return command_spares(invocation, path, error) && file_check_writable(path, error);
}

void render_nothing(const Terminal *terminal G_GNUC_UNUSED, const Run *run G_GNUC_UNUSED) {}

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

static bool save_page(const Invocation *invocation, const Run *run, Renderer render, GError **error) {
    g_autofree char *page = html_page(run, invocation->page_renderer ?: render);
    return file_replace(invocation->html, page, strlen(page), error);
}

/* A document may be going to standard error, where no other line may join it. */
static void tell_of_left_tuning(const Invocation *invocation, Run *run) {
    static const char message[] = "The machine is still tuned: a cpuwhy tune ended without putting its settings back. "
                                  "Run: sudo cpuwhy tune --reset";
    if (!journal_is_abandoned()) return;
    if (invocation->json)
        texts_add(run->warnings, "%s", message);
    else
        terminal_complain(message);
}

bool command_deliver(const Invocation *invocation, Run *run, Renderer render, GError **error) {
    run_mask_secrets(run);
    tell_of_left_tuning(invocation, run);
    g_autofree char *document = invocation->save || invocation->json ? run_to_text(run) : NULL;
    /* Saved first, so that a closed pipe cannot cost the document; reported even if that fails. */
    bool saved = !invocation->save || file_replace(invocation->save, document, strlen(document), error);
    if (invocation->html && !save_page(invocation, run, render, saved ? error : NULL)) saved = false;
    FILE *stream = invocation->terminal.stream;
    if (invocation->json)
        fputs(document, stream);
    else
        render(&invocation->terminal, run);
    const bool lost = (fflush(stream) != 0 || ferror(stream)) && stream != stderr;
    return saved && (!lost || fail_errno(error, "cannot write the report"));
}
