#include "base/ini.h"
#include "metrics/glossary.h"
#include "render/html/page.h"

#include <string.h>

enum { LONGEST_NAME = 40 };

struct Terms {
    GPtrArray *glossary;
    GHashTable *by_key;
    GHashTable *in_section; /* the set that was marked since the last heading */
    GPtrArray *used;        /* all that were, in order */
    GHashTable *names;      /* the user's own, which are never terms */
};

/* An abbreviation keeps its capitals, so that "ms" is not taken for the microcode sequencer. */
static void make_key(const char *name, size_t length, bool abbreviation, char key[static LONGEST_NAME + 1]) {
    for (size_t i = 0; i < length; i++)
        key[i] = strchr("-_", name[i]) ? ' ' : abbreviation ? g_ascii_toupper(name[i]) : g_ascii_tolower(name[i]);
    key[length] = '\0';
}

static bool has_any(const char *text, size_t length, const char *letters) {
    for (size_t i = 0; i < length; i++)
        if (strchr(letters, text[i])) return true;
    return false;
}

static void add_name(Terms *terms, const char *name, Term *term) {
    char key[LONGEST_NAME + 1];
    if (strlen(name) > LONGEST_NAME || !term->text) return;
    make_key(name, strlen(name), !strpbrk(name, G_CSET_a_2_z), key);
    if (!g_hash_table_contains(terms->by_key, key)) g_hash_table_insert(terms->by_key, g_strdup(key), term);
}

Terms *terms_create(const Run *run) {
    Terms *terms = g_new(Terms, 1);
    *terms = (Terms){glossary_load(), g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                     g_hash_table_new(NULL, NULL), g_ptr_array_new(), names_in_run(run)};
    FOR_EACH (Term, term, terms->glossary) add_name(terms, term->name, term);
    FOR_EACH (Term, term, terms->glossary)
        FOR_EACH (const char, name, term->also) add_name(terms, name, term);
    return terms;
}

void terms_destroy(Terms *terms) {
    g_ptr_array_unref(terms->glossary);
    g_hash_table_unref(terms->by_key);
    g_hash_table_unref(terms->in_section);
    g_ptr_array_unref(terms->used);
    g_hash_table_unref(terms->names);
    g_free(terms);
}

void terms_begin_section(Terms *terms) {
    g_hash_table_remove_all(terms->in_section);
}

static Term *term_named(const Terms *terms, const char *name, size_t length) {
    char key[LONGEST_NAME + 1];
    make_key(name, length, true, key);
    Term *term = has_any(name, length, G_CSET_A_2_Z) ? g_hash_table_lookup(terms->by_key, key) : NULL;
    make_key(name, length, false, key);
    return term ?: g_hash_table_lookup(terms->by_key, key);
}

/* Paths, file names and symbols count as one word, so no term is found inside them. */
static bool is_in_word(const char *at) {
    if (*at == '.' || *at == ':') return g_ascii_isalnum(at[1]) || at[1] == ':';
    return g_ascii_isalnum(*at) || (guchar)*at >= 0x80 || (*at && strchr("_-/", *at));
}

static bool is_users_name(const Terms *terms, const char *at, size_t length) {
    g_autofree char *text = g_strndup(at, length);
    return g_hash_table_contains(terms->names, text);
}

/* A plain word counts only where it stands alone and names a cause or a metric: "core" may be the user's library. */
static Term *longest_term_at(const Terms *terms, const char *at, bool first, size_t *length) {
    for (*length = strnlen(at, LONGEST_NAME); *length > 1; --*length) {
        if (is_in_word(at + *length) || !is_in_word(at + *length - 1)) continue;
        const bool plain = !has_any(at + 1, *length - 1, " -_" G_CSET_A_2_Z G_CSET_DIGITS);
        if (plain && (!first || at[*length])) continue;
        Term *term = term_named(terms, at, *length);
        if (!term && at[*length - 1] == 's') term = term_named(terms, at, *length - 1);
        if (term && !(plain && g_str_equal(term->kind, "term"))) return is_users_name(terms, at, *length) ? NULL : term;
    }
    return NULL;
}

static void add_term(Page *page, Term *term, const char *text, size_t length) {
    guint number = page->terms->used->len;
    if (!g_ptr_array_find(page->terms->used, term, &number)) g_ptr_array_add(page->terms->used, term);
    page_add(page, "<span class=term tabindex=0 aria-describedby=term-%u data-meaning=\"%s\">", number, term->text);
    page_add_start(page, text, length);
    page_add(page, "</span>");
}

static void add_command(Page *page, const char *quoted, size_t length) {
    page_add(page, "<code>");
    page_add_start(page, quoted + 1, length - 2);
    page_add(page, "</code>");
}

/* The length of a command that cpuwhy suggests, with its backquotes; or 0. Any others may be the user's own. */
static size_t command_length(const char *at) {
    const bool suggested =
        strncmp(at, "`cpuwhy ", strlen("`cpuwhy ")) == 0 || strncmp(at, "`perf ", strlen("`perf ")) == 0;
    const char *end = suggested ? strchr(at + 1, '`') : NULL;
    return end ? end + 1 - at : 0;
}

void page_add_prose(Page *page, const char *text) {
    const char *unwritten = text;
    for (const char *at = text; *at;) {
        size_t length = command_length(at);
        const bool command = length > 0, starts_word = is_in_word(at) && (at == text || !is_in_word(at - 1));
        Term *term = starts_word ? longest_term_at(page->terms, at, at == text, &length) : NULL;
        if (command || (term && g_hash_table_add(page->terms->in_section, term))) {
            page_add_start(page, unwritten, at - unwritten);
            if (command)
                add_command(page, at, length);
            else
                add_term(page, term, at, length);
            unwritten = at + length;
        }
        at += command || term ? length : 1;
    }
    page_add(page, "%s", unwritten);
}

void page_add_heading(Page *page, const char *heading, const char *otherwise) {
    g_autofree char *key = g_ascii_strdown(heading, -1);
    const char *listed = ini_value("page/columns.ini", "columns", key);
    const Term *term = strlen(heading) <= LONGEST_NAME ? term_named(page->terms, heading, strlen(heading)) : NULL;
    /* A table that explains itself has headings from data, and a letter among them is no side of a diff. */
    const char *meaning = otherwise && strlen(heading) == 1 ? otherwise : listed ?: term ? term->text : otherwise;
    if (*heading && meaning)
        page_add(page, "<span class=term tabindex=0 aria-description=\"%s\" data-meaning=\"%s\">%s</span>", meaning,
                 meaning, heading);
    else
        page_add(page, "%s", heading);
}

void page_add_glossary(Page *page) {
    if (!page->terms->used->len) return;
    page_add(page, "<details><summary>Terms</summary><dl>\n");
    FOR_EACH (const Term, term, page->terms->used)
        page_add(page, "<dt>%s</dt><dd id=term-%u>%s</dd>\n", term->name, term_index, term->text);
    page_add(page, "</dl></details>\n");
}
