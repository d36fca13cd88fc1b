/* A terminal's reader sees structure in how a line looks. The page takes the same hints. */
#include "render/html/page.h"

#include <string.h>

enum { DEEPEST_PROSE = 3 }; /* a line indented further belongs to a listing */

typedef struct {
    Style style;
    char *text;
} Span;

static void clear_span(void *span) {
    g_free(((Span *)span)->text);
}

void flow_init(Page *page) {
    page->line = g_array_new(false, false, sizeof(Span));
    g_array_set_clear_func(page->line, clear_span);
    for (int i = 0; i < HERE; i++) page->moved[i] = g_string_new(NULL);
}

void flow_deinit(Page *page) {
    g_array_unref(page->line);
    g_free(page->verdict);
    for (int i = 0; i < HERE; i++) g_string_free(page->moved[i], true);
}

const char *style_class(Style style) {
    static const char *const classes[] = {[STYLE_PLAIN] = "plain", [STYLE_BOLD] = "bold", [STYLE_DIM] = "dim",
                                          [STYLE_GOOD] = "good",   [STYLE_WARN] = "warn", [STYLE_BAD] = "bad"};
    return classes[style];
}

static const Span *span_at(const Page *page, guint index) {
    return &g_array_index(page->line, Span, index);
}

static char *line_text(const Page *page) {
    GString *text = g_string_new(NULL);
    for (guint i = 0; i < page->line->len; i++) g_string_append(text, span_at(page, i)->text);
    return g_string_free(text, false);
}

/* The style that all its spans share, or else the plain one. */
static Style line_style(const Page *page) {
    for (guint i = 1; i < page->line->len; i++)
        if (span_at(page, i)->style != span_at(page, 0)->style) return STYLE_PLAIN;
    return page->line->len ? span_at(page, 0)->style : STYLE_PLAIN;
}

static void add_spans(Page *page) {
    for (guint i = 0; i < page->line->len; i++) {
        const Span *span = span_at(page, i);
        if (span->style != STYLE_PLAIN) page_add(page, "<span class=%s>", style_class(span->style));
        if (page->listing)
            page_add(page, "%s", span->text);
        else
            page_add_prose(page, span->text);
        if (span->style != STYLE_PLAIN) page_add(page, "</span>");
    }
}

static void end_listing(Page *page) {
    /* One line has nothing to line up with, so it may wrap. */
    if (page->listing && page->listed_lines == 1)
        g_string_insert(page->out, (gssize)page->listing_start - 1, " class=lone");
    if (page->listing) page_add(page, "</pre>\n");
    page->listing = false;
}

static void end_section(Page *page) {
    g_string_append(page->out, page->moved[END_OF_SECTION]->str);
    g_string_truncate(page->moved[END_OF_SECTION], 0);
    if (!page->headings->len || page->in_findings) page->findings_end = page->out->len;
    page->in_findings = false;
}

void flow_heading(Page *page, const char *text) {
    end_section(page);
    terms_begin_section(page->terms);
    page_add(page, "<h2 id=section-%u>", page->headings->len);
    page_add_prose(page, text);
    page_add(page, "</h2>\n");
    g_ptr_array_add(page->headings, g_strdup(text));
}

/* First words that the eye should catch. A terminal ends with what matters, and a page begins with it. */
static const struct {
    const char *words;
    Destination destination;
} leads[] = {{"Try:", HERE},
             {"To be sure:", HERE},
             {"Note:", BELOW_FINDINGS},
             {"Failed:", BELOW_VERDICT},
             {"Passed:", BELOW_VERDICT},
             {"Undecided:", BELOW_VERDICT},
             {"", HERE}};

static void add_paragraph(Page *page, Style style, const char *text) {
    size_t lead = 0;
    while (!g_str_has_prefix(text, leads[lead].words)) lead++;
    GString *out = page->out;
    if (leads[lead].destination != HERE) page->out = page->moved[leads[lead].destination];
    page_add(page, "<p class=%s>", style_class(style));
    if (*leads[lead].words) page_add(page, "<b>%s</b>", leads[lead].words);
    page_add_prose(page, text + strlen(leads[lead].words));
    page_add(page, "</p>\n");
    page->out = out;
}

static void add_line_as(Page *page, const char *element) {
    page_add(page, "<%s>", element);
    add_spans(page);
    page_add(page, "</%s>\n", element);
}

static void add_verdict(Page *page) {
    page->verdict = page->verdict ?: line_text(page);
    add_line_as(page, "h1");
    page->verdict_end = page->out->len;
}

static void add_to_listing(Page *page) {
    if (!page->listing) page_add(page, "<pre>"), page->listing_start = page->out->len, page->listed_lines = 0;
    page->listing = true;
    page->listed_lines++;
    add_spans(page);
    page_add(page, "\n");
}

static void end_line(Page *page) {
    g_autofree char *text = line_text(page);
    const size_t indent = strspn(text, " "), length = strlen(g_strstrip(text));
    const bool may_be_prose = !page->listing && indent <= DEEPEST_PROSE;
    if (length == 0) {
        end_listing(page);
    } else if (!page->has_verdict) {
        add_verdict(page);
    } else if (may_be_prose && line_style(page) == STYLE_BOLD && text[length - 1] != '.') {
        if (text[length - 1] == ':') text[length - 1] = '\0';
        flow_heading(page, text);
    } else if (may_be_prose && !strstr(text, "  ") && (indent == 0 || strchr(".:", text[length - 1]))) {
        if (line_style(page) == STYLE_PLAIN)
            add_line_as(page, "p");
        else
            add_paragraph(page, line_style(page), text);
    } else {
        add_to_listing(page);
    }
    page->has_verdict |= length > 0;
    g_array_set_size(page->line, 0);
}

static void add_span(Page *page, Style style, const char *text, size_t length) {
    if (length) g_array_append_vals(page->line, &(Span){style, g_strndup(text, length)}, 1);
}

void flow_print(Surface *surface, Style style, const char *text) {
    Page *page = (Page *)surface;
    for (const char *end; (end = strchr(text, '\n')); text = end + 1) {
        add_span(page, style, text, end - text);
        end_line(page);
    }
    add_span(page, style, text, strlen(text));
}

void flow_break(Page *page) {
    end_line(page);
    end_listing(page);
}

void flow_finish(Page *page) {
    flow_break(page);
    end_section(page);
    g_string_insert(page->out, page->findings_end, page->moved[BELOW_FINDINGS]->str);
    g_string_insert(page->out, page->verdict_end, page->moved[BELOW_VERDICT]->str);
}

void flow_paragraph(Surface *surface, Style style, const char *text) {
    Page *page = (Page *)surface;
    flow_break(page);
    if (*text && page->has_verdict) {
        add_paragraph(page, style, text);
    } else {
        add_span(page, style, text, strlen(text));
        end_line(page);
    }
}

void flow_fact(Surface *surface, const char *label, const char *text) {
    Page *page = (Page *)surface;
    flow_break(page);
    page_add(page, "<p class=fact><span class=dim>%s</span> <span>", label);
    page_add_prose(page, text);
    page_add(page, "</span></p>\n");
}
