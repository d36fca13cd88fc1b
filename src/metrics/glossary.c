#include "metrics/glossary.h"

#include "base/ini.h"
#include "base/nearness.h"
#include "metrics/catalog.h"

#include <string.h>

enum { LONGEST_NAME = 64 };

SCHEMA(term_schema, Term, FIELD(Term, name), FIELD(Term, kind), FIELD(Term, also), FIELD(Term, text),
       FIELD(Term, advice), FIELD(Term, formula), FIELD(Term, normal), FIELD(Term, see));

static Term *add_term(GPtrArray *glossary, const char *name, const char *kind) {
    Term *term = schema_append(glossary, &term_schema);
    term->name = g_strdup(name);
    term->kind = g_strdup(kind);
    return term;
}

static void add_file(GPtrArray *glossary, const char *name, const char *kind, const char *also, const char *see) {
    FOR_EACH (const char, section, ini_sections(name)) {
        Term *term = add_term(glossary, section, kind);
        g_auto(GStrv) others = ini_list(name, section, also);
        for (char **other = others; *other; other++) texts_add(term->also, "%s", *other);
        term->text = g_strdup(ini_value(name, section, "text"));
        term->advice = g_strdup(ini_value(name, section, "advice"));
        term->see = g_strdup(ini_value(name, section, see));
    }
}

GPtrArray *glossary_load(void) {
    GPtrArray *glossary = g_ptr_array_new_with_free_func(term_schema.destroy);
    add_file(glossary, "glossary.ini", "term", "also", "see");
    add_file(glossary, "causes.ini", "cause", "title", "settle");
    FOR_EACH (const MetricDefinition, metric, catalog_generic()->metrics) {
        if (!metric->title) continue;
        Term *term = add_term(glossary, metric->name, "metric");
        texts_add(term->also, "%s", metric->title);
        term->text = g_strdup(metric->meaning);
        term->formula = metric->parent ? NULL : g_strdup(metric->text);
        term->normal = definition_normal_range(metric);
        term->see = g_strdup_printf("`cpuwhy stat -M %s -- CMD`", metric->name);
    }
    return glossary;
}

/* Lower-case letters and digits only, with no plural and none of perf's "tma_". */
static size_t key_of(const char *name, char key[static LONGEST_NAME]) {
    size_t length = 0;
    if (g_ascii_strncasecmp(name, "tma_", 4) == 0) name += 4;
    for (; *name && length + 1 < LONGEST_NAME; name++)
        if (g_ascii_isalnum(*name) || (guchar)*name >= 0x80) key[length++] = g_ascii_tolower(*name);
    if (length > 3 && key[length - 1] == 's') length--;
    key[length] = '\0';
    return length;
}

enum { CONTAINED = 3, UNRELATED };

static int distance(const char *typed, const char *name) {
    char a[LONGEST_NAME], b[LONGEST_NAME];
    const size_t length = key_of(typed, a);
    key_of(name, b);
    const int edits = edits_between(a, b);
    if (edits <= (length < 3 ? 0 : length < 7 ? 1 : 2)) return edits;
    return length >= 4 && strstr(b, a) ? CONTAINED : UNRELATED;
}

static GPtrArray *nearest_within(const GPtrArray *glossary, const char *name, int reach) {
    GPtrArray *found = g_ptr_array_new();
    FOR_EACH (Term, term, glossary) {
        int least = distance(name, term->name);
        FOR_EACH (const char, other, term->also) {
            const int edits = distance(name, other);
            least = MIN(least, edits);
        }
        if (least > reach) continue;
        if (least < reach) g_ptr_array_set_size(found, 0);
        reach = least;
        g_ptr_array_add(found, term);
    }
    return found;
}

GPtrArray *glossary_find(const GPtrArray *glossary, const char *name) {
    return nearest_within(glossary, name, 0);
}

GPtrArray *glossary_near(const GPtrArray *glossary, const char *name) {
    return nearest_within(glossary, name, CONTAINED);
}
