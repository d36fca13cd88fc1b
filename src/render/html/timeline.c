/* What went on through a run: a profile's loops and activities, or the metric that `stat` followed. */
#include "render/findings.h"
#include "render/html/plot.h"

#include <string.h>

#define LEAST_NAMED_SHARE 0.01

enum { FEWEST_BUCKETS = 2 };

/* One colour of the stacked columns. */
typedef struct {
    char *name;
    double total_s, seconds[TIMELINE_BUCKETS];
} Layer;

static const Axis time_axis = {"time into the run", "s"}, threads_axis = {"threads, on average"};

static void layer_destroy(void *layer) {
    g_free(((Layer *)layer)->name);
    g_free(layer);
}

/* Takes the name. What has the same name is one layer. */
static void add_to_layer(GPtrArray *layers, GHashTable *by_name, char *name, const GArray *timeline) {
    Layer *layer = g_hash_table_lookup(by_name, name);
    if (layer) {
        g_free(name);
    } else {
        g_ptr_array_add(layers, layer = g_new0(Layer, 1));
        g_hash_table_insert(by_name, layer->name = name, layer);
    }
    for (guint i = 0; i < TIMELINE_BUCKETS; i++) {
        const double seconds = fmax(real_at(timeline, i), 0);
        layer->seconds[i] += seconds;
        layer->total_s += seconds;
    }
}

static char *activity_label(const ActivityUse *activity) {
    g_autofree char *place = activity->where ? place_label(activity->where) : NULL;
    return g_strdup_printf("%s%s%s%s%s%s", activity_names[activity->kind], activity->name ? ": " : "",
                           activity->name ?: "", activity->source == SOURCE_ESTIMATED ? " (estimated)" : "",
                           place ? ", from " : "", place ?: "");
}

static int longer_first(const void *a, const void *b) {
    return larger_first((*(Layer *const *)a)->total_s, (*(Layer *const *)b)->total_s);
}

static GPtrArray *layers_of(const Profile *profile) {
    GPtrArray *layers = g_ptr_array_new_with_free_func(layer_destroy);
    g_autoptr(GHashTable) by_name = g_hash_table_new(g_str_hash, g_str_equal);
    FOR_EACH (const Loop, loop, profile->loops)
        add_to_layer(layers, by_name, loop->where ? place_label(loop->where) : g_strdup("?"), loop->timeline);
    FOR_EACH (const ActivityUse, activity, profile->activities)
        add_to_layer(layers, by_name, activity_label(activity), activity->timeline);
    g_ptr_array_sort(layers, longer_first);
    return layers;
}

/* Takes the small layers out of the list, and returns their sum. */
static Layer take_rest(GPtrArray *layers) {
    Layer rest = {.name = "smaller loops and calls"};
    double total_s = 0;
    guint named = 0;
    FOR_EACH (const Layer, layer, layers) total_s += layer->total_s;
    FOR_EACH (const Layer, layer, layers) {
        if (layer_index < COLOURS - 2 && layer->total_s > LEAST_NAMED_SHARE * total_s) {
            named++;
            continue;
        }
        rest.total_s += layer->total_s;
        for (guint i = 0; i < TIMELINE_BUCKETS; i++) rest.seconds[i] += layer->seconds[i];
    }
    g_ptr_array_set_size(layers, named);
    return rest;
}

typedef struct {
    const Profile *profile;
    guint count;
    Scale x, y;
    double tops[TIMELINE_BUCKETS]; /* of what is drawn so far */
} Columns;

static double bucket_start_s(const Columns *columns, guint bucket) {
    const Profile *profile = columns->profile;
    return profile->start_s + (bucket < columns->count ? bucket * profile->bucket_s : profile->window_s);
}

/* A sliver at the end has too few samples to stand alone, so it joins the bucket before it. */
static double threads_in(const Columns *columns, const Layer *layer, guint bucket) {
    const bool takes_sliver = bucket + 1 == columns->count && bucket + 1 < TIMELINE_BUCKETS;
    return ratio(layer->seconds[bucket] + (takes_sliver ? layer->seconds[bucket + 1] : 0),
                 bucket_start_s(columns, bucket + 1) - bucket_start_s(columns, bucket));
}

static void add_layer(Page *page, Columns *columns, const Layer *layer, const char *colour) {
    page_add(page, "<g class=\"layer %s\">", colour);
    for (guint i = 0; i < columns->count; i++) {
        const double threads = threads_in(columns, layer, i), bottom = scale_percent(&columns->y, columns->tops[i]);
        const double top = scale_percent(&columns->y, columns->tops[i] += threads);
        const double left = scale_percent(&columns->x, bucket_start_s(columns, i)),
                     right = scale_percent(&columns->x, bucket_start_s(columns, i + 1));
        if (!(top > bottom && right > left)) continue;
        page_add(page, "<rect x=%.2f%% y=%.2f%% width=%.2f%% height=%.2f%%><title>%s: %.2f</title></rect>\n", left,
                 100 - top, right - left, top - bottom, layer->name, threads);
    }
    page_add(page, "</g>\n");
}

static void add_phase(Page *page, const Scale *x, double start_s, double end_s, const char *name) {
    const double left = scale_percent(x, fmax(start_s, x->low)), right = scale_percent(x, fmin(end_s, x->high));
    if (right > left)
        page_add(page, "<span style=\"left:%.2f%%;width:%.2f%%\" title=\"%s\">%s</span>", left, right - left, name,
                 name);
}

static void add_profile_phases(Page *page, const Profile *profile, const Scale *x) {
    if (!profile->phases->len) return;
    page_add(page, "<div class=phases>");
    FOR_EACH (const Phase, phase, profile->phases) add_phase(page, x, phase->start_s, phase->end_s, phase_title(phase));
    page_add(page, "</div>\n");
}

static Columns columns_for(const Profile *profile, const GPtrArray *layers, const Layer *rest) {
    Columns columns = {profile, fmin(fmax(round(ratio(profile->window_s, profile->bucket_s)), 0), TIMELINE_BUCKETS),
                       scale_for(&time_axis, false), scale_for(&threads_axis, true)};
    for (guint i = 0; i < columns.count; i++) {
        double threads = threads_in(&columns, rest, i);
        FOR_EACH (const Layer, layer, layers) threads += threads_in(&columns, layer, i);
        scale_include(&columns.y, threads);
    }
    scale_include(&columns.x, profile->start_s);
    scale_include(&columns.x, profile->start_s + profile->window_s);
    scale_settle(&columns.x, false);
    scale_settle(&columns.y, true);
    return columns;
}

static void draw_profile(Page *page, const Profile *profile) {
    static const char *const colours[] = {"s0", "s1", "s2", "s3", "s4", "s5"};
    g_autoptr(GPtrArray) layers = layers_of(profile);
    const Layer rest = take_rest(layers);
    Columns columns = columns_for(profile, layers, &rest);
    if (columns.count < FEWEST_BUCKETS || !(layers->len || rest.total_s > 0)) return;
    flow_heading(page, "Timeline");
    page_add(page, "<figure class=timeline>\n");
    add_profile_phases(page, profile, &columns.x);
    plot_open(page, &columns.x, &columns.y);
    FOR_EACH (const Layer, layer, layers) add_layer(page, &columns, layer, colours[layer_index]);
    add_layer(page, &columns, &rest, "rest");
    plot_close(page, &columns.x);
    page_add(page, "<ul class=\"legend code\">");
    FOR_EACH (const Layer, layer, layers)
        page_add(page, "<li class=%s><i></i>%s</li>", colours[layer_index], layer->name);
    if (rest.total_s > 0) page_add(page, "<li class=rest><i></i>%s</li>", rest.name);
    page_add(page,
             "</ul>\n<figcaption><span class=badge>sampled</span> Threads in each hot loop, call or wait, stacked "
             "from the bottom in this order. Code outside them is left out.</figcaption></figure>\n");
}

static void add_counted_phases(Page *page, const CountedTimeline *line, const Scale *x) {
    if (!line->phases) return;
    page_add(page, "<div class=phases>");
    for (size_t step = 0, end; line->phases[step]; step = end) {
        const char name[] = {line->phases[step], '\0'};
        end = step + strspn(line->phases + step, name);
        if (g_ascii_isalpha(*name) && end <= line->ends_s->len)
            add_phase(page, x, step ? real_at(line->ends_s, step - 1) : 0, real_at(line->ends_s, end - 1), name);
    }
    page_add(page, "</div>\n");
}

static void draw_counted(Page *page, const CountedTimeline *line) {
    const Axis metric_axis = {line->metric};
    Series *series = schema_create(&series_schema);
    series->name = g_strdup(line->metric ?: "");
    for (guint i = 0; i < MIN(line->values->len, line->ends_s->len); i++) {
        const double middle_s = ((i ? real_at(line->ends_s, i - 1) : 0) + real_at(line->ends_s, i)) / 2;
        if (!isnan(middle_s)) series_add(series, middle_s, real_at(line->values, i), NAN, NAN);
    }
    Scale x = scale_for(&time_axis, true), y = scale_for(&metric_axis, true);
    scale_include_all(&x, line->ends_s);
    scale_include_all(&y, line->values);
    scale_settle(&x, false);
    scale_settle(&y, true);
    flow_heading(page, "Timeline");
    page_add(page, "<figure class=timeline>\n");
    add_counted_phases(page, line, &x);
    plot_open(page, &x, &y);
    plot_series(page, &x, &y, series, 0);
    plot_close(page, &x);
    const Metric *whole = line->metric ? metric_find(page->run->metrics, line->metric) : NULL;
    page_add(page, "<figcaption><span class=badge>%s</span> From readings of the counters at the end of each step.",
             source_names[whole ? whole->source : SOURCE_COUNTED]);
    page_add(page, "</figcaption></figure>\n");
    schema_destroy(&series_schema, series);
}

void draw_timeline(Page *page, const void *subject) {
    const Run *run = subject;
    if (run->profile)
        draw_profile(page, run->profile);
    else if (run->counting && run->counting->timeline)
        draw_counted(page, run->counting->timeline);
}
