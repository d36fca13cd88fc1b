#include "render/script.h"
#include "cli/recording_options.h"
#include "jobs/report.h"
#include "render/perf_header.h"

typedef struct {
    const char *input;
    ScriptStyle style;
    bool header_only;
    SampleFilter filter;
    ReportTime time;
} Settings;

static bool option_fields(const char *value, void *member, GError **error) {
    return script_fields_parse(value, member, error);
}

#define STYLE(member) offsetof(Settings, style.member)

static const Option options[] = {
    {"input", 'i', "FILE", option_text, offsetof(Settings, input), "the recording (perf.data); - is standard input"},
    {"fields", 'F', "FIELDS", option_fields, STYLE(fields),
     "print these, such as comm,tid,time,ip,sym; +pid adds one and -period drops one"},
    {"header", 0, NULL, option_flag, STYLE(header), "first describe the recording, in comments"},
    {"header-only", 0, NULL, option_flag, offsetof(Settings, header_only), "print only that"},
    {"hide-call-graph", 'G', NULL, option_flag, STYLE(no_stacks), "one line for each sample, with no stack"},
    {"max-stack", 0, "N", option_positive, STYLE(most_frames), "print only the innermost N frames"},
    {"inline", 0, NULL, option_flag, STYLE(inlines), "show inlined functions in every stack"},
    {"no-inline", 0, NULL, option_flag, STYLE(no_inlines), "show them in none"},
    {"full-source-path", 0, NULL, option_flag, STYLE(full_paths), "give srcline's directory too"},
    {"ns", 0, NULL, option_flag, STYLE(nanoseconds), "print times to the nanosecond"},
    {"reltime", 0, NULL, option_flag, STYLE(since_first), "count them from the first sample"},
    {"deltatime", 0, NULL, option_flag, STYLE(since_last), "count each from the one before"},
    SAMPLE_OPTIONS(offsetof(Settings, filter), offsetof(Settings, time)),
    {"demangle", 0, NULL, option_ignored},
    {0},
};

static const char *why_not_offered(const char *option) {
    if (g_strv_contains((const char *[]){"-s", "-g", "-l", "--script", "--gen-script", "--list", NULL}, option))
        return "perf's Python and Perl scripts need perf script, which reads cpuwhy's recordings too";
    const bool is_trace = g_str_has_prefix(option, "--itrace") || g_str_has_suffix(option, "-trace");
    if (is_trace || g_str_has_prefix(option, "--show-") || g_str_equal(option, "-D"))
        return "cpuwhy prints only samples; perf script prints the other records, of cpuwhy's recordings too";
    return NULL;
}

static bool print_script(const Invocation *invocation, const char *path, GError **error) {
    const Settings *settings = invocation->settings;
    g_autoptr(Recording) recording = report_open(path, &settings->time, &settings->filter, error);
    g_autoptr(GPtrArray) warnings = g_ptr_array_new_with_free_func(g_free);
    if (!recording) return false;
    if (settings->header_only) render_perf_header(&invocation->terminal, recording_file(recording));
    if (!settings->header_only && !render_script(&invocation->terminal, recording, &settings->style, warnings, error))
        return false;
    recording_warn(recording, warnings);
    if (fflush(stdout) != 0 || ferror(stdout)) return fail_errno(error, "cannot write the samples");
    FOR_EACH (const char, warning, warnings) terminal_complain(warning);
    return true;
}

static int script_main(Invocation *invocation) {
    const Settings *settings = invocation->settings;
    const char *word = invocation->words[0];
    if (word && (g_str_equal(word, "report") || g_str_equal(word, "record")))
        return command_misuse(invocation,
                              "perf's own scripts need perf; for a flame graph, try cpuwhy report --html FILE");
    if (invocation->word_count > !settings->input) return command_misuse(invocation, "give one file");
    g_autoptr(GError) error = NULL;
    return print_script(invocation, settings->input ?: word ?: usual_recording(), &error) ? 0 : command_fail(invocation, error);
}

const Command script_command = {
    .name = "script",
    .summary = "print a recording's samples as perf script does, for other tools to read",
    .usage = "script [OPTION...] [FILE]",
    .examples = "cpuwhy script | stackcollapse-perf.pl | flamegraph.pl >flame.svg\ncpuwhy script -F +pid,+srcline\n"
                "cpuwhy script -G -F tid,time,ip,sym --time 2s,3s",
    .options = options,
    .settings_size = sizeof(Settings),
    .makes_no_run = true,
    .why_not_offered = why_not_offered,
    .main = script_main,
};
