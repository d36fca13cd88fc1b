/* A hot path names a line, and the flame graph has functions, each perhaps in many places. */
#include "render/html/page.h"

#include <string.h>

static guint count_of(const CallTree *tree) {
    return MIN(tree->nodes->len, CALL_TREE_MOST_NODES);
}

static const CallNode *node_at(const CallTree *tree, guint index) {
    return tree->nodes->pdata[index];
}

/* Code with no name goes by its library's, in brackets. */
static bool is_at(const CallNode *node, const Place *place) {
    if (place->function) return g_str_equal(node->function, place->function);
    return place->module && *node->function == '[' && g_strcmp0(node->module, basename(place->module)) == 0;
}

/* A path's name for a callee may have its module before it. */
static bool is_named(const CallNode *node, const char *name) {
    const size_t spare = strlen(name) - strlen(node->function);
    return g_str_has_suffix(name, node->function) && (!spare || strchr(".:/", name[spare - 1]));
}

typedef struct {
    guint index;
    double amount;
} Choice;

static void consider(Choice *best, guint index, double amount) {
    if (amount > best->amount) *best = (Choice){index + 1, amount};
}

guint flame_frame_of(const Run *run, const HotPath *path) {
    const CallTree *tree = run->call_tree;
    Choice callee = {0}, own = {0}, whole = {0};
    for (guint i = 0; tree && path->where && i < count_of(tree); i++) {
        const CallNode *node = node_at(tree, i);
        if (!is_at(node, path->where)) continue;
        double own_amount = node->total;
        for (guint below = i + 1; below < count_of(tree) && node_at(tree, below)->depth > node->depth; below++) {
            const CallNode *called = node_at(tree, below);
            if (called->depth - 1 != node->depth) continue;
            if (path->under && is_named(called, path->under)) consider(&callee, below, called->total);
            if (*called->function != '[') own_amount -= called->total;
        }
        consider(&own, i, path->under ? 0 : own_amount);
        consider(&whole, i, node->total);
    }
    return callee.index ?: own.index ?: whole.index;
}
