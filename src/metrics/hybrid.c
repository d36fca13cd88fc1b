#include "metrics/hybrid.h"

#include "metrics/spelling.h"

#include <string.h>

#define OVERLAPPING 1.1 /* shares of one program's time cannot add up to this, so the counts were not scaled */
#define SELDOM 0.02     /* a kind of core that ran the program for less than this share can be left out */

enum { MAX_CORE_TYPES = 4 };

typedef struct {
    const Count *counts[MAX_CORE_TYPES];
    int types;
} Parts;

static double coverage_of(const Count *count) {
    return isnan(count->value) ? 0 : fmin(count->coverage, 1);
}

/* The most that any of its events ran, which is all there is to tell how much the program used a kind of core. */
static double use_of(const GPtrArray *counts, const char *core_type) {
    double most = 0;
    FOR_EACH (const Count, count, counts)
        if (spelling_of(count->name).core_type == core_type) most = fmax(most, coverage_of(count));
    return most;
}

static Parts parts_of(const GPtrArray *counts, guint length, Spelling event) {
    Parts parts = {0};
    for (guint i = 0; i < length && parts.types < MAX_CORE_TYPES; i++) {
        const Count *count = counts->pdata[i];
        const Spelling spelling = spelling_of(count->name);
        if (spelling.key != event.key || spelling.privilege != event.privilege) continue;
        if (!*spelling.core_type) return (Parts){0};
        bool repeat = false;
        for (int type = 0; type < parts.types; type++)
            repeat |= spelling_of(parts.counts[type]->name).core_type == spelling.core_type;
        if (!repeat) parts.counts[parts.types++] = count;
    }
    return parts;
}

static void add_total(GPtrArray *counts, const Parts *parts, Spelling event, bool system_wide) {
    double sum = 0, weighted = 0, coverage = 0;
    Source source = SOURCE_COUNTED;
    for (int type = 0; type < parts->types; type++) {
        const Count *count = parts->counts[type];
        if (isnan(count->value) && use_of(counts, spelling_of(count->name).core_type) > SELDOM) return;
        if (isnan(count->value)) continue;
        sum += count->value, weighted += count->value * coverage_of(count), coverage += coverage_of(count);
        source = MAX(source, count->source);
    }
    if (coverage <= 0) return;
    const bool adds_up = system_wide || coverage > OVERLAPPING;
    Count *total = schema_append(counts, &count_schema);
    total->name = g_strconcat(event.key, *event.privilege ? ":" : "", event.privilege, NULL);
    total->value = round(adds_up ? sum : weighted / coverage);
    total->coverage = adds_up ? coverage / parts->types : coverage > 1 - SELDOM ? 1 : coverage;
    total->source = source;
}

void hybrid_add_totals(GPtrArray *counts, bool system_wide) {
    const guint length = counts->len;
    for (guint i = 0; i < length; i++) {
        const Count *count = counts->pdata[i];
        const Spelling event = spelling_of(count->name);
        /* The kinds of core differ in width, and in what a raw code means. */
        if (!*event.core_type || strstr(event.key, "topdown") || strstr(event.key, "slots") || strchr(event.key, '='))
            continue;
        const Parts parts = parts_of(counts, length, event);
        if (parts.types > 1 && parts.counts[0] == count) add_total(counts, &parts, event, system_wide);
    }
}

bool hybrid_is_total(const GPtrArray *counts, const Count *count) {
    const Spelling total = spelling_of(count->name);
    if (*total.core_type || !total.in_core) return false;
    FOR_EACH (const Count, other, counts) {
        const Spelling part = spelling_of(other->name);
        if (*part.core_type && !isnan(other->running_s) && isnan(count->running_s) && part.key == total.key &&
            part.privilege == total.privilege)
            return true;
    }
    return false;
}
