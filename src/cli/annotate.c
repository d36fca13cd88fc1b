#include "jobs/annotate.h"

#include "cli/command.h"
#include "render/annotation.h"
#include "report/reader.h"

typedef struct {
    AnnotateRequest request;
    bool by_line;
} Settings;

static bool option_syntax(const char *value, void *member, GError **error) {
    *(bool *)member = g_ascii_strcasecmp(value, "att") == 0;
    return *(bool *)member || g_ascii_strcasecmp(value, "intel") == 0 ||
           fail(error, "give intel or att, not %s", value);
}

/* A function may be called as a file is: a program's main, say. */
static bool names_input(const char *word) {
    return (g_str_has_suffix(word, ".json") && g_file_test(word, G_FILE_TEST_IS_REGULAR)) || recording_is_at(word);
}

static int annotate_main(Invocation *invocation) {
    Settings *settings = invocation->settings;
    AnnotateRequest *request = &settings->request;
    if (invocation->word_count > !request->function)
        return command_misuse(invocation, "give one function, and the file with -i");
    request->function = request->function ?: invocation->words[0];
    if (request->function && !*request->function) return command_misuse(invocation, "the function's name is empty");
    if (request->function && !request->input && names_input(request->function))
        request->input = g_steal_pointer(&request->function);
    request->input = request->input ?: "perf.data";
    g_autoptr(GError) error = NULL;
    if (!command_spares(invocation, request->input, &error)) return command_fail(invocation, error);
    g_autoptr(Run) run = annotate(request, &error);
    return run && command_deliver(invocation, run, settings->by_line ? render_annotation_by_line : render_annotation,
                                  &error)
               ? 0
               : command_fail(invocation, error);
}

const Command annotate_command = {
    .name = "annotate",
    .summary = "show a function's source and assembly, with each instruction's share",
    .usage = "annotate [OPTION...] [FUNCTION]",
    .examples = "cpuwhy record -- ./app && cpuwhy annotate\ncpuwhy annotate parse -i run.json\n"
                "cpuwhy annotate -v libz.so.1+0x3f20",
    .options =
        (const Option[]){
            {"input", 'i', "FILE", option_text, offsetof(Settings, request.input),
             "a recording or a saved Run; perf.data by default"},
            {"event", 'e', "EVENT", option_text, offsetof(Settings, request.event),
             "which of a recording's events; by default the one that stands for CPU time"},
            {"disassembler-style", 'M', "intel|att", option_syntax, offsetof(Settings, request.att),
             "the syntax of x86-64; intel by default"},
            {"symbol", 's', "FUNCTION", option_text, offsetof(Settings, request.function),
             "the function, as perf asks for it"},
            {"print-line", 'l', NULL, option_flag, offsetof(Settings, by_line),
             "also add the shares up by line of source"},
            {"stdio", 0, NULL, option_ignored},
            {"stdio2", 0, NULL, option_ignored},
            {"tui", 0, NULL, option_ignored},
            {"force", 'f', NULL, option_ignored},
            {"source", 0, NULL, option_ignored},
            {0},
        },
    .settings_size = sizeof(Settings),
    .main = annotate_main,
};
