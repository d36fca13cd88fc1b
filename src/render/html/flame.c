/* The call tree, with callers above their callees. The script zooms by changing two variables of the stylesheet's. */
#include "base/units.h"
#include "render/html/page.h"

#define LEAST_CHANGE 0.1 /* of the larger side, for a frame of a diff to be coloured */
#define LARGEST 1e30

enum { COLOURED_MODULES = 4 };

typedef struct {
    const CallNode *node;
    double left, width; /* as shares of the whole */
    double next;        /* where its next callee starts */
    guint row;
} Frame;

typedef struct {
    const CallTree *tree;
    CallNode all; /* the root of the roots */
    bool compares;
    GArray *frames;     /* Frame, with `all` first */
    GPtrArray *modules; /* the names of those with a colour */
    guint rows;
} Flame;

static double amount(double figure) {
    return figure > 0 ? fmin(figure, LARGEST) : 0;
}

/* In a diff it is both sides together, so that what only one side ran has its place too. */
static double weight(const CallNode *node) {
    return amount(node->total) + amount(node->before);
}

static Frame *frame_at(const Flame *flame, guint index) {
    return &g_array_index(flame->frames, Frame, index);
}

static void add_up_roots(Flame *flame) {
    int64_t root_depth = INT64_MAX;
    FOR_EACH (const CallNode, node, flame->tree->nodes) {
        if (node_index == CALL_TREE_MOST_NODES) break;
        flame->compares |= !isnan(node->before);
        if (node->depth > root_depth) continue;
        root_depth = node->depth;
        flame->all.total += amount(node->total);
        flame->all.before += amount(node->before);
    }
}

/* Whatever depths and totals the nodes claim, each is one row below its caller and within it. */
static void lay_out(Flame *flame) {
    guint callers[CALL_TREE_MOST_NODES + 1] = {0}, row = 0;
    g_array_append_vals(flame->frames, &(Frame){&flame->all, .width = 1}, 1);
    FOR_EACH (const CallNode, node, flame->tree->nodes) {
        if (node_index == CALL_TREE_MOST_NODES) break;
        while (row > 0 && frame_at(flame, callers[row])->node->depth >= node->depth) row--;
        Frame *caller = frame_at(flame, callers[row]);
        const double room = fmax(caller->left + caller->width - caller->next, 0);
        const Frame frame = {node, caller->next, fmin(weight(node) / weight(&flame->all), room), caller->next, ++row};
        caller->next += frame.width;
        callers[row] = flame->frames->len;
        g_array_append_val(flame->frames, frame);
        flame->rows = MAX(flame->rows, row + 1);
    }
}

static int more_first(const void *a, const void *b, void *shares) {
    return larger_first(*(double *)g_hash_table_lookup(shares, *(char *const *)a),
                        *(double *)g_hash_table_lookup(shares, *(char *const *)b));
}

/* The modules whose own code has the most of the graph. */
static void choose_modules(Flame *flame) {
    g_autoptr(GHashTable) shares = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
    for (guint i = 0; i < flame->frames->len; i++) {
        const Frame *frame = frame_at(flame, i);
        if (!frame->node->module) continue;
        double *share = g_hash_table_lookup(shares, frame->node->module);
        if (!share) {
            g_hash_table_insert(shares, frame->node->module, share = g_new0(double, 1));
            g_ptr_array_add(flame->modules, frame->node->module);
        }
        *share += frame->left + frame->width - frame->next;
    }
    g_ptr_array_sort_with_data(flame->modules, more_first, shares);
    g_ptr_array_set_size(flame->modules, MIN(flame->modules->len, COLOURED_MODULES));
}

static Formatted format_amount(const Flame *flame, double figure) {
    return g_str_equal(flame->tree->unit, "s") ? format_seconds(amount(figure)) : format_rounded(amount(figure));
}

static bool is_blamed(const Run *run, const CallNode *node) {
    FOR_EACH (const Finding, finding, run->findings)
        if (finding->where && g_strcmp0(finding->where->function, node->function) == 0) return true;
    return false;
}

static void add_frame(Page *page, const Flame *flame, const Frame *frame) {
    const CallNode *node = frame->node;
    const double a = amount(node->before), b = amount(node->total), change = ratio(b - a, fmax(a, b));
    const bool changed = flame->compares && fabs(change) >= LEAST_CHANGE;
    guint module;
    page_add(page, "<div id=frame-%u class=\"frame%s ", (guint)(frame - frame_at(flame, 0)),
             is_blamed(page->run, node) ? " blamed" : "");
    if (node->module && g_ptr_array_find_with_equal_func(flame->modules, node->module, g_str_equal, &module))
        page_add(page, "s%u", module);
    else
        page_add(page, "%s", !changed ? "rest" : change > 0 ? "more" : "less");
    page_add(page, "\" style=\"--x:%.7f;--w:%.7f;--row:%u", frame->left, frame->width, frame->row);
    if (changed) page_add(page, ";--change:%.2f", fabs(change));
    page_add(page, "\" title=\"%s%s%s: ", node->function, node->module ? " in " : "", node->module ?: "");
    if (flame->compares)
        page_add(page, "%s in a, %s in b", a > 0 ? format_amount(flame, a).text : "not seen",
                 b > 0 ? format_amount(flame, b).text : "not seen");
    else
        page_add(page, "%s, %.1f%%", format_amount(flame, b).text, 100 * frame->width);
    page_add(page, "\">%s</div>\n", node->function);
}

static void add_caption(Page *page, const Flame *flame) {
    page_add(page, "<ul class=legend>");
    FOR_EACH (const char, module, flame->modules) page_add(page, "<li class=s%u><i></i>%s</li>", module_index, module);
    if (flame->compares)
        page_add(page,
                 "<li class=more><i></i>▲ more in b</li><li class=less><i></i>▼ less in b</li>"
                 "<li class=rest><i></i>within %.0f%%</li>",
                 100 * LEAST_CHANGE);
    bool any_blamed = false;
    FOR_EACH (const CallNode, node, flame->tree->nodes)
        any_blamed |= node_index < CALL_TREE_MOST_NODES && is_blamed(page->run, node);
    if (any_blamed) page_add(page, "<li class=blamed><i></i>named in a finding</li>");
    page_add(page,
             "</ul>\n<figcaption><span class=badge>sampled</span> Each function is below its caller, and as wide "
             "as its %s%s. Left to right is the order of names.</figcaption>",
             g_str_equal(flame->tree->unit, "s") ? "time" : flame->tree->unit,
             flame->compares ? " in a and b together" : "");
}

void draw_flame(Page *page, const void *run) {
    Flame flame = {((const Run *)run)->call_tree, .all = {.function = "all"}};
    if (flame.tree) add_up_roots(&flame);
    if (!(weight(&flame.all) > 0)) return;
    g_autoptr(GArray) frames = g_array_new(false, false, sizeof(Frame));
    g_autoptr(GPtrArray) modules = g_ptr_array_new();
    flame.frames = frames;
    flame.modules = modules;
    lay_out(&flame);
    if (!flame.compares) choose_modules(&flame);
    flow_heading(page, flame.compares ? "Flame graph: b against a" : "Flame graph");
    page_add(page, "<figure class=flame>\n<p class=tools hidden><input type=search autocomplete=off placeholder=\"Find "
                   "a function\" "
                   "aria-label=\"Find a function\"> <button class=previous disabled>Previous</button> <button "
                   "class=next disabled>Next</button> "
                   "<button class=out disabled>Zoom out</button> <output></output></p>\n");
    page_add(page, "<div class=window><div class=frames style=\"--rows:%u\">\n", flame.rows);
    for (guint i = 0; i < frames->len; i++) add_frame(page, &flame, frame_at(&flame, i));
    page_add(page, "</div></div>\n<p class=detail hidden>Click a frame to zoom, or use the arrow keys, Enter and "
                   "Escape.</p>\n");
    add_caption(page, &flame);
    page_add(page, "</figure>\n");
}
