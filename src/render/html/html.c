#include "render/html/html.h"

#include "base/data.h"
#include "model/overview.h"
#include "render/chart_parts.h"
#include "render/html/page.h"
#include "render/machine.h"

#include <string.h>

enum { MOST_LINKS = 24, LINK_LETTERS = 28, TITLE_LETTERS = 60, LISTING_WIDTH = 120, SHA256_BYTES = 32 };

static void (*const painters[PICTURE_COUNT])(Page *, const void *) = {
    [PICTURE_FINDING] = draw_finding,   [PICTURE_CHART] = draw_chart,       [PICTURE_TIME_SPLIT] = draw_time_split,
    [PICTURE_SIDES] = draw_sides,       [PICTURE_TIMELINE] = draw_timeline, [PICTURE_FLAME] = draw_flame,
    [PICTURE_TOP_DOWN] = draw_top_down, [PICTURE_TOPOLOGY] = draw_topology};

static bool draw(Surface *surface, Picture picture, const void *subject) {
    Page *page = (Page *)surface;
    flow_break(page);
    page->drawn[picture] = true;
    if (picture == PICTURE_CHART) g_hash_table_add(page->subjects, (void *)subject);
    painters[picture](page, subject);
    return true;
}

static void page_init(Page *page, const Run *run) {
    *page = (Page){.surface = {flow_print, flow_paragraph, flow_fact, page_add_table, draw},
                   .terminal = {.surface = &page->surface, .width = LISTING_WIDTH, .verbose = true},
                   .run = run,
                   .out = g_string_new(NULL),
                   .headings = g_ptr_array_new_with_free_func(g_free),
                   .subjects = g_hash_table_new(NULL, NULL),
                   .terms = terms_create(run)};
    flow_init(page);
}

static char *page_finish(Page *page) {
    flow_deinit(page);
    g_ptr_array_unref(page->headings);
    g_hash_table_unref(page->subjects);
    terms_destroy(page->terms);
    return g_string_free(page->out, false);
}

static void add_unplaced_pictures(Page *page) {
    const Run *run = page->run;
    FOR_EACH (const Chart, chart, run->charts)
        if (!g_hash_table_contains(page->subjects, chart)) draw(&page->surface, PICTURE_CHART, chart);
    if (!page->drawn[PICTURE_TIMELINE]) draw(&page->surface, PICTURE_TIMELINE, run);
    if (!page->drawn[PICTURE_FLAME]) draw(&page->surface, PICTURE_FLAME, run);
}

static void add_appendices(Page *page) {
    const Run *run = page->run;
    page_add(page, "<footer>\n");
    if (run->machine && !page->drawn[PICTURE_TOPOLOGY]) {
        page_add(page, "<details><summary>The machine</summary>\n");
        page->has_verdict = true;
        const guint linked = page->headings->len;
        render_machine(&page->terminal, run);
        flow_break(page);
        g_ptr_array_set_size(page->headings, linked);
        page_add(page, "</details>\n");
    }
    if (run->environment->len) page_add(page, "<details><summary>Variables that affect speed</summary><pre>");
    FOR_EACH (const char, variable, run->environment) page_add(page, "%s\n", variable);
    if (run->environment->len) page_add(page, "</pre></details>\n");
    page_add_glossary(page);
    page_add(page, "<p class=dim>Measured by cpuwhy %s.</p></footer>\n", run->version ?: "of an unknown version");
}

/* As a shell would need it. The caller frees it. */
static char *command_line(const Run *run) {
    GString *line = g_string_new(NULL);
    FOR_EACH (const char, word, run->command) {
        g_autofree char *quoted = !*word || strpbrk(word, " \t\n\"'\\$`|&;<>()*?[]{}#") ? g_shell_quote(word) : NULL;
        g_string_append_printf(line, "%s%s", word_index ? " " : "", quoted ?: word);
    }
    return g_string_free(line, false);
}

/* The policy lets the page run its one script, and load nothing at all. */
static void add_policy(Page *page, const char *script) {
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
    guint8 digest[SHA256_BYTES];
    g_checksum_update(checksum, (const guchar *)script, -1);
    g_checksum_get_digest(checksum, digest, &(gsize){sizeof digest});
    g_autofree char *hash = g_base64_encode(digest, sizeof digest);
    page_add(page,
             "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; base-uri 'none'; "
             "form-action 'none'; style-src 'unsafe-inline'; script-src 'sha256-%s'\">\n",
             hash);
}

enum { LABEL_START, LABEL_WHOLE, LABEL_NUMBERED };

static char *label_of(const Page *page, guint index, int form) {
    const char *heading = page->headings->pdata[index];
    if (form == LABEL_NUMBERED) return g_strdup_printf("%s (%u)", heading, index + 1);
    g_autofree char *start = g_strchomp(g_strndup(heading, strcspn(heading, ":(")));
    return form == LABEL_START && *start ? chart_shortened(start, LINK_LETTERS) : g_strdup(heading);
}

/* The shortest form that no other heading has. */
static char *distinct_label(const Page *page, guint index) {
    for (int form = LABEL_START;; form++) {
        g_autofree char *label = label_of(page, index, form);
        bool shared = false;
        for (guint other = 0; other < MIN(page->headings->len, MOST_LINKS) && form < LABEL_NUMBERED; other++) {
            g_autofree char *theirs = label_of(page, other, form);
            shared |= other != index && g_str_equal(label, theirs);
        }
        if (!shared) return g_steal_pointer(&label);
    }
}

static void add_links(Page *page) {
    if (!page->headings->len) return;
    page_add(page, "<nav aria-label=Sections>");
    for (guint i = 0; i < MIN(page->headings->len, MOST_LINKS); i++) {
        g_autofree char *label = distinct_label(page, i);
        page_add(page, "<a href=\"#section-%u\">%s</a>", i, label);
    }
    page_add(page, "</nav>");
}

/* What was measured; empty where only the verdict says. The caller frees it. */
static char *subject_of(const Run *run) {
    const Comparison *comparison = run->comparison;
    if (comparison && comparison->a.name && comparison->b.name && comparison->commands->len <= 2)
        return g_strdup_printf("%s against %s", comparison->a.name, comparison->b.name);
    return run->report && !run->command->len ? g_strdup(run->report->file ?: "") : command_line(run);
}

/* Puts the rest of the document around what has been written. */
static void enclose(Page *page) {
    g_autoptr(GString) body = page->out;
    page->out = g_string_new(NULL);
    const char *job = page->run->job ?: "", *script = data_text("page/script.js");
    g_autofree char *command = subject_of(page->run), *title = chart_shortened(*command ? command : page->verdict ?: "", TITLE_LETTERS);
    page_add(page, "<!DOCTYPE html>\n<html lang=en>\n<head>\n<meta charset=utf-8>\n");
    add_policy(page, script);
    page_add(page, "<meta name=viewport content=\"width=device-width, initial-scale=1\">\n");
    page_add(page, "<title>cpuwhy %s%s%s</title>\n", job, *title ? ": " : "", title);
    g_string_append_printf(page->out, "<style>\n%s%s</style>\n</head>\n", data_text("page/text.css"),
                           data_text("page/pictures.css"));
    page_add(page, "<body>\n<header><p><b>cpuwhy</b> %s <code>%s</code></p>", job, command);
    add_links(page);
    g_string_append_printf(page->out, "</header>\n<main>\n%s</main>\n<script>%s</script>\n</body>\n</html>\n",
                           body->str, script);
}

char *html_page(const Run *run, void (*render)(const Terminal *terminal, const Run *run)) {
    Page page;
    page_init(&page, run);
    render(&page.terminal, run);
    add_unplaced_pictures(&page);
    flow_finish(&page);
    add_appendices(&page);
    enclose(&page);
    return page_finish(&page);
}
