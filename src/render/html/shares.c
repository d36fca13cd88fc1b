/* Small pictures of a whole and its parts. */
#include "model/time_base.h"
#include "render/html/plot.h"

enum { TOP_DOWN_ROOTS = 4 };

typedef struct {
    const char *name;
    double share;
} Slice;

/* A part that is missing leaves its room empty. */
static void add_slices(Page *page, const Slice *slices, guint count) {
    page_add(page, "<div class=slices>");
    for (guint i = 0; i < count; i++)
        page_add(page, "<i class=s%u style=\"width:%.2f%%\" title=\"%s\"></i>", i, percent_within(slices[i].share),
                 slices[i].name);
    page_add(page, "</div><ul class=legend>");
    for (guint i = 0; i < count; i++)
        if (slices[i].share >= 0.005)
            page_add(page, "<li class=s%u><i></i>%s <b>%.0f%%</b></li>", i, slices[i].name, 100 * slices[i].share);
    page_add(page, "</ul>\n");
}

void draw_time_split(Page *page, const void *subject) {
    const Run *run = subject;
    const double total_s = judged_seconds(run);
    if (!(total_s > 0)) return;
    const Slice slices[] = {{"own code", run->profile->own_s / total_s},
                            {"kernel", run->profile->kernel_s / total_s},
                            {"waiting", run->profile->blocked_s / total_s},
                            {"ready but without a CPU", starvation_of(run).total_s / total_s}};
    add_slices(page, slices, G_N_ELEMENTS(slices));
}

/* The first level; the table that follows has the rest. A hybrid CPU has one for each kind of core. */
void draw_top_down(Page *page, const void *subject) {
    const GPtrArray *metrics = subject;
    Slice slices[TOP_DOWN_ROOTS];
    guint count = 0;
    FOR_EACH (const Metric, metric, metrics) {
        if (metric->level != 1) continue;
        slices[count++] = (Slice){metric->name, metric->value};
        if (count == TOP_DOWN_ROOTS) add_slices(page, slices, count);
        count %= TOP_DOWN_ROOTS;
    }
    if (count) add_slices(page, slices, count);
}

static void add_side(Page *page, const Scale *scale, const Side *side, guint number) {
    page_add(page, "<b>%s</b><span class=\"track s%u\"><i class=bar style=\"width:%.2f%%\"></i>", number ? "b" : "a",
             number, fmax(scale_percent(scale, side->value), 0));
    for (guint i = 0; i < side->values->len; i++) {
        const double at = scale_percent(scale, real_at(side->values, i));
        if (!isnan(at)) page_add(page, "<i class=tick style=\"left:%.2f%%\"></i>", at);
    }
    page_add(page, "</span><span></span>\n");
}

void draw_sides(Page *page, const void *subject) {
    static const Axis axis = {0};
    const Comparison *comparison = subject;
    const Side *const sides[] = {&comparison->a, &comparison->b};
    if (!comparison->measure || !(sides[0]->value > 0 && sides[1]->value > 0)) return;
    Scale scale = scale_for(&axis, true);
    for (guint i = 0; i < G_N_ELEMENTS(sides); i++) {
        scale_include(&scale, sides[i]->value);
        scale_include_all(&scale, sides[i]->values);
    }
    scale_settle(&scale, false);
    page_add(page, "<div class=\"bars sides\">\n");
    for (guint i = 0; i < G_N_ELEMENTS(sides); i++) add_side(page, &scale, sides[i], i);
    page_add(page, "</div><p class=axis>%s%s</p>\n", comparison->measure,
             sides[0]->values->len ? ": the median, and a mark for each timed run" : "");
}
