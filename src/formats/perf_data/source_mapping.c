#include "formats/perf_data/source_mapping.h"

#include "symbols/source_code.h"

/* perf looks for no file behind a path that starts with "[stack", and so does not warn that there is none. */
#define PREFIX "[stack-frame]"

enum { PART_PREFIX, PART_LANGUAGE, PART_OWNER, PART_FILE, PART_LINE, PART_FUNCTION, PARTS };

/* Scripts that read perf's output take a library's name to have no spaces or parentheses. */
static char *escaped(const char *text, const char *also_allowed) {
    g_autofree char *allowed = g_strconcat("[]<>*&$@=+,", also_allowed, NULL);
    return g_uri_escape_string(text ?: "", allowed, true);
}

/* What follows the last slash is what perf report shows: "crawl.py:23:crawl". */
char *source_mapping_path(const char *language, const SourceFrame *frame) {
    g_autofree char *module = escaped(language, ""), *file = escaped(frame->file, "/"),
                    *function = escaped(frame->function, ":");
    return g_strdup_printf(PREFIX ":%s:%s:%s:%d:%s", module, frame->users_own ? "own" : "other", file, frame->line,
                           function);
}

uint64_t source_mapping_add(Modules *modules, const char *path) {
    g_auto(GStrv) parts = g_strsplit(path, ":", PARTS);
    guint64 line;
    if (g_strv_length(parts) != PARTS || !g_str_equal(parts[PART_PREFIX], PREFIX) ||
        !g_ascii_string_to_unsigned(parts[PART_LINE], 10, 0, G_MAXINT, &line, NULL))
        return 0;
    g_autofree char *language = g_uri_unescape_string(parts[PART_LANGUAGE], NULL),
                    *file = g_uri_unescape_string(parts[PART_FILE], NULL),
                    *function = g_uri_unescape_string(parts[PART_FUNCTION], NULL);
    if (!language || *language != '[' || !file || !function) return 0;
    const SourceFrame frame = {*function ? function : NULL, *file ? file : NULL, (int)line,
                               g_str_equal(parts[PART_OWNER], "own")};
    return modules_add_source(modules, language, &frame);
}
