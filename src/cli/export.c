#include "jobs/export.h"
#include "base/gzip.h"
#include "base/units.h"
#include "cli/recording_options.h"
#include "linux/files.h"
#include "render/export/export.h"

#include <unistd.h>

typedef struct {
    const char *name, *usual_file;
    void (*write)(GString *out, const StackTable *table);
    bool is_compressed; /* always; any other is when its file's name ends in .gz */
    const char *to_open;
} Format;

static const Format formats[] = {
    {"pprof", "profile.pb.gz", export_pprof, true, "go tool pprof -http=: FILE"},
    {"firefox", "profile.firefox.json.gz", export_firefox, false, "https://profiler.firefox.com"},
    {"speedscope", "profile.speedscope.json", export_speedscope, false, "https://www.speedscope.app"},
};

typedef struct {
    ExportRequest request;
    const char *output;
} Settings;

#define REQUEST(member) offsetof(Settings, request.member)

static const Option options[] = {
    {"input", 'i', "FILE", option_text, REQUEST(input), "a recording (perf.data) or a saved Run; - is standard input"},
    {"output", 'o', "FILE", option_text, offsetof(Settings, output),
     "the file to write, compressed if it ends in .gz; - is standard output"},
    {"event", 'e', "EVENT", option_text, REQUEST(choices.event), "this event's samples; by default CPU time and waits"},
    {"inline", 0, NULL, option_flag, REQUEST(choices.inlines), "give inlined functions frames of their own"},
    {"no-lines", 0, NULL, option_flag, REQUEST(choices.no_lines),
     "one frame for a function, not one for each of its lines"},
    SAMPLE_OPTIONS(REQUEST(filter), REQUEST(time)),
    {0},
};

static const Format *format_named(const char *name) {
    for (size_t i = 0; name && i < G_N_ELEMENTS(formats); i++)
        if (g_ascii_strcasecmp(name, formats[i].name) == 0) return &formats[i];
    return NULL;
}

static bool check_output(const Invocation *invocation, const Format *format, GError **error) {
    const Settings *settings = invocation->settings;
    if (g_str_equal(settings->output, "-"))
        return !format->is_compressed || !isatty(STDOUT_FILENO) ||
               fail(error, "%s is binary: give a file or a pipe", format->name);
    if (is_same_file(settings->output, settings->request.input))
        return fail(error, "-o would overwrite %s", settings->request.input);
    return command_may_write(invocation, settings->output, error);
}

static bool write_out(const Terminal *terminal, const Format *format, const StackTable *table, const char *path,
                      GError **error) {
    g_autoptr(GString) bytes = g_string_new(NULL);
    format->write(bytes, table);
    if (format->is_compressed || g_str_has_suffix(path, ".gz")) gzip_in_place(bytes);
    if (g_str_equal(path, "-"))
        return (fwrite(bytes->str, 1, bytes->len, stdout) == bytes->len && fflush(stdout) == 0) ||
               fail_errno(error, "cannot write the profile");
    if (!file_replace(path, bytes->str, bytes->len, error)) return false;
    if (!file_is_written_in_place(path))
        terminal_paragraph(terminal, STYLE_PLAIN, 0, "Wrote %s to %s. Open it with %s",
                           format_bytes((double)bytes->len).text, path, format->to_open);
    return true;
}

static int export_main(Invocation *invocation) {
    Settings *settings = invocation->settings;
    const Format *format = format_named(invocation->words[0]);
    if (!format) return command_misuse(invocation, "give the format first: pprof, firefox or speedscope");
    if (invocation->word_count > 1 + !settings->request.input)
        return command_misuse(invocation, "give one file to read, and the one to write with -o");
    settings->request.input = settings->request.input ?: invocation->words[1] ?: usual_recording();
    settings->output = settings->output ?: format->usual_file;
    g_autoptr(GError) error = NULL;
    g_autoptr(GPtrArray) warnings = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(StackTable) table =
        check_output(invocation, format, &error) ? export_stacks(&settings->request, warnings, &error) : NULL;
    if (!table || !write_out(&invocation->terminal, format, table, settings->output, &error))
        return command_fail(invocation, error);
    FOR_EACH (const char, warning, warnings) terminal_complain(warning);
    return 0;
}

const Command export_command = {
    .name = "export",
    .summary = "convert a recording or a saved Run for pprof, the Firefox Profiler or speedscope",
    .usage = "export [OPTION...] pprof|firefox|speedscope",
    .examples = "cpuwhy record -g ./app && cpuwhy export pprof -o app.pb.gz\n"
                "cpuwhy record --off-cpu ./app && cpuwhy export firefox\ncpuwhy export speedscope -i run.json -o "
                "run.speedscope.json",
    .options = options,
    .settings_size = sizeof(Settings),
    .makes_no_run = true,
    .main = export_main,
};
