#include "render/glossary.h"

#include "model/run.h"

#include <stdlib.h>

enum { INDENT = 2 };

static char *other_names(const Term *term) {
    GString *text = g_string_new(NULL);
    FOR_EACH (const char, name, term->also) g_string_append_printf(text, "%s%s", name_index ? ", " : " (", name);
    return g_string_free(g_string_append(text, text->len ? ")" : ""), false);
}

void render_terms(const Terminal *terminal, const GPtrArray *terms) {
    FOR_EACH (const Term, term, terms) {
        g_autofree char *others = other_names(term);
        terminal_print(terminal, STYLE_BOLD, "%s%s", term_index ? "\n" : "", term->name);
        terminal_print(terminal, STYLE_DIM, "%s", others);
        terminal_print(terminal, STYLE_PLAIN, g_str_equal(term->kind, "term") ? "\n" : ", a %s\n", term->kind);
        terminal_paragraph(terminal, STYLE_PLAIN, INDENT, "%s", term->text);
        if (term->formula) terminal_paragraph(terminal, STYLE_PLAIN, INDENT, "Formula: %s", term->formula);
        if (term->normal) terminal_paragraph(terminal, STYLE_PLAIN, INDENT, "Normal: %s", term->normal);
        if (term->advice) terminal_paragraph(terminal, STYLE_PLAIN, INDENT, "Try: %s", term->advice);
        if (term->see) terminal_paragraph(terminal, STYLE_PLAIN, INDENT, "See: %s", term->see);
    }
}

static void render_section(const Terminal *terminal, const GPtrArray *terms, const char *kind, const char *heading) {
    terminal_print(terminal, STYLE_PLAIN, "\n## %s\n", heading);
    FOR_EACH (const Term, term, terms) {
        if (!g_str_equal(term->kind, kind)) continue;
        g_autofree char *others = other_names(term);
        terminal_print(terminal, STYLE_PLAIN, "\n**%s**%s. %s", term->name, others, term->text);
        if (term->advice) terminal_print(terminal, STYLE_PLAIN, " Try: %s", term->advice);
        if (term->see) terminal_print(terminal, STYLE_PLAIN, " See: %s", term->see);
        terminal_print(terminal, STYLE_PLAIN, "\n");
    }
}

void render_glossary_page(const Terminal *terminal, const GPtrArray *terms) {
    terminal_print(
        terminal, STYLE_PLAIN,
        "# Glossary\n\n`cpuwhy explain TERM` prints any of these, and any metric with its formula and normal "
        "range. `cpuwhy explain --glossary`\nwrites this page from `data/causes.ini` and "
        "`data/glossary.ini`.\n");
    render_section(terminal, terms, "cause", "Causes");
    render_section(terminal, terms, "term", "Terms");
}

char *terms_to_text(const GPtrArray *terms) {
    json_t *list = json_array(), *document = json_pack("{s:i, s:o}", "format", RUN_FORMAT, "terms", list);
    FOR_EACH (const Term, term, terms) json_array_append_new(list, schema_to_json(&term_schema, term));
    char *body = json_dumps(document, JSON_INDENT(1));
    char *text = g_strconcat(body, "\n", NULL);
    free(body);
    json_decref(document);
    return text;
}
