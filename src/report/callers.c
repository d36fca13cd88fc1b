#include "report/callers.h"

#include "base/nearness.h"
#include "symbols/function_roles.h"

#include <inttypes.h>

enum { MOST_SUGGESTIONS = 5 };

/* Trees of two builds are matched by name, so clones go by their function's and nameless code by its library's. */
static CallName lasting_name(const FoldedFunction *function) {
    const char *library = basename(function->library);
    return (CallName){function->symbol.name ?: library, library};
}

CallTree *calls_from_roots(const GPtrArray *stacks, CallMeasure measure) {
    CallTreeBuilder *builder = call_tree_begin();
    CallName names[RECORDING_MOST_FRAMES];
    FOR_EACH (const FoldedStack, stack, stacks) {
        const size_t depth = folded_depth(stack);
        for (size_t i = 0; i < depth; i++) names[i] = lasting_name(folded_frame(stack, depth - 1 - i)->function);
        call_tree_add(builder, names, depth, stack->weight.period * measure.scale);
    }
    return call_tree_finish(builder, measure.unit);
}

static bool is_called(const FoldedFunction *function, const char *name) {
    return g_str_equal(function->label, name) || (*name && function_is_named(function->symbol.name, name));
}

/* From the function's innermost frame outwards, or from its outermost inwards. Direct recursion counts as one call. */
static size_t path_from(const FoldedStack *stack, const char *name, bool outwards, CallName *names) {
    const size_t depth = folded_depth(stack);
    const FoldedFunction *last = NULL;
    size_t length = 0;
    for (size_t i = 0; i < depth; i++) {
        const FoldedFunction *function = folded_frame(stack, outwards ? i : depth - 1 - i)->function;
        if (function == last || (!length && !is_called(function, name))) continue;
        names[length++] = (CallName){function->label, basename(function->library)};
        last = function;
    }
    return length;
}

static bool is_like(const char *label, const char *name) {
    return strcasestr(label, name) ||
           (abs((int)strlen(label) - (int)strlen(name)) <= 2 && edits_between(label, name) <= 2);
}

static void refuse_name(const GPtrArray *stacks, const char *name, GError **error) {
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    g_autoptr(GString) near = g_string_new(NULL);
    int offered = 0;
    FOR_EACH (const FoldedStack, stack, stacks)
        for (size_t i = 0; i < folded_depth(stack) && offered < MOST_SUGGESTIONS; i++) {
            const char *label = folded_frame(stack, i)->function->label;
            if (g_hash_table_add(seen, (void *)label) && is_like(label, name))
                g_string_append_printf(near, "%s%s", offered++ ? ", " : "; did you mean ", label);
        }
    fail(error, "no sample is in or below a function called %s%s%s", name, near->str, offered ? "?" : "");
}

CallTree *calls_around(const GPtrArray *stacks, const char *name, bool callers, CallMeasure measure, GError **error) {
    CallTreeBuilder *builder = call_tree_begin();
    CallName names[RECORDING_MOST_FRAMES];
    FOR_EACH (const FoldedStack, stack, stacks)
        call_tree_add(builder, names, path_from(stack, name, callers, names), stack->weight.period * measure.scale);
    CallTree *tree = call_tree_finish(builder, measure.unit);
    if (tree->nodes->len) return tree;
    schema_destroy(&call_tree_schema, tree);
    refuse_name(stacks, name, error);
    return NULL;
}

/* The format has no way to escape its separators. */
static void append_name(GString *line, const char *name, char after) {
    const size_t start = line->len;
    g_string_append(line, name);
    for (char *at = line->str + start; (at = strpbrk(at, ";\n"));) *at = *at == ';' ? ':' : ' ';
    g_string_append_c(line, after);
}

void calls_print_folded(const GPtrArray *stacks, bool by_samples, FoldedLinePrinter print, void *context) {
    g_autoptr(GString) line = g_string_new(NULL);
    FOR_EACH (const FoldedStack, stack, stacks) {
        append_name(g_string_truncate(line, 0), stack->command, ';');
        for (size_t i = folded_depth(stack); i-- > 0;) {
            const FoldedFunction *function = folded_frame(stack, i)->function;
            const bool is_known = function->symbol.name || function->symbol.size;
            append_name(line, is_known ? function->label : basename(function->library), i ? ';' : ' ');
        }
        g_string_append_printf(line, "%" PRId64, by_samples ? stack->weight.samples : stack->weight.period);
        print(context, line->str);
    }
}
