#include "symbols/source_functions.h"

#include "base/patterns.h"
#include "symbols/source_loops.h"

#include <string.h>

#define HEADER                                                          \
    "^((async|pub|export) )*(def|function|func|fn) |"                   \
    "^(?!(if|else|for|while|switch|catch|try|do|return|with|class)\\b)" \
    "[\\w:<>,*&\\[\\] ]*\\w\\([^;=]*\\)( [\\w, ]+)?( ?\\{)?$"

static SourceFunction function_at(char *const *lines, int header) {
    g_autofree char *code = code_on_line(lines, header);
    if (!text_matches(code, HEADER)) return (SourceFunction){0};
    const int indent = line_indentation(lines[header - 1]);
    int end = header;
    for (int i = header; lines[i] && (line_indentation(lines[i]) < 0 || line_indentation(lines[i]) > indent); i++)
        if (line_indentation(lines[i]) > indent) end = i + 1;
    return end > header ? (SourceFunction){header, end} : (SourceFunction){0};
}

SourceFunction function_around(char *const *lines, int line) {
    for (int indent = line_indentation(lines[line - 1]); indent > 0 && --line > 0;) {
        const int own = line_indentation(lines[line - 1]);
        if (own < 0 || own >= indent) continue;
        const SourceFunction function = function_at(lines, line);
        if (function.header) return function;
        indent = own;
    }
    return (SourceFunction){0};
}

SourceFunction function_named(char *const *lines, const char *name) {
    g_autofree char *pattern = g_strdup_printf("^([^(]|func \\()*(?<![\\w.])%s(<[^(]*>)?\\(", name);
    for (int i = 0; lines[i]; i++) {
        if (!strstr(lines[i], name) || !text_matches(lines[i], pattern)) continue;
        const SourceFunction function = function_at(lines, i + 1);
        if (function.header) return function;
    }
    return (SourceFunction){0};
}

char *function_text(char *const *lines, SourceFunction function) {
    GString *text = g_string_new(NULL);
    for (int line = function.header; line && line <= function.end; line++) {
        g_autofree char *code = code_on_line(lines, line);
        g_string_append_printf(text, "%s\n", code);
    }
    return g_string_free(text, false);
}
