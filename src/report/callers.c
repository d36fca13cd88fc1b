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
        if (function == last || (!length && name && !is_called(function, name))) continue;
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
    if (tree->nodes->len || !name) return tree;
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

static void append_frames(GString *line, const FoldedStack *stack, bool from_leaf) {
    for (size_t left = folded_depth(stack); left-- > 0;) {
        const FoldedFunction *function =
            folded_frame(stack, from_leaf ? folded_depth(stack) - 1 - left : left)->function;
        const bool is_known = function->symbol.name || function->symbol.size;
        append_name(line, is_known ? function->label : basename(function->library), left ? ';' : ' ');
    }
}

void calls_print_folded(const GPtrArray *stacks, bool by_samples, FoldedLinePrinter print, void *context) {
    g_autoptr(GString) line = g_string_new(NULL);
    FOR_EACH (const FoldedStack, stack, stacks) {
        append_name(g_string_truncate(line, 0), stack->command, ';');
        append_frames(line, stack, false);
        g_string_append_printf(line, "%" PRId64, by_samples ? stack->weight.samples : stack->weight.period);
        print(context, line->str);
    }
}

static int by_command_and_weight(const void *a, const void *b) {
    const FoldedStack *one = *(FoldedStack *const *)a, *other = *(FoldedStack *const *)b;
    return strcmp(one->command, other->command) ?: larger_first(one->weight.period, other->weight.period);
}

static void print_command(const GPtrArray *stacks, guint first, double whole, GString *line) {
    const char *command = ((FoldedStack *)stacks->pdata[first])->command;
    Weight weight = {0};
    for (guint i = first; i < stacks->len && ((FoldedStack *)stacks->pdata[i])->command == command; i++)
        weight_add(&weight, ((FoldedStack *)stacks->pdata[i])->weight);
    g_string_printf(line, "%9.2f%% %13" PRId64 "  ", 100 * ratio(weight.period, whole), weight.samples);
    append_name(line, command, ' ');
}

void calls_print_by_command(GPtrArray *stacks, FoldedStyle style, FoldedLinePrinter print, void *context) {
    g_autoptr(GString) line = g_string_new(NULL);
    g_ptr_array_sort(stacks, by_command_and_weight);
    double whole = 0;
    FOR_EACH (const FoldedStack, stack, stacks) whole += stack->weight.period;
    const char *command = NULL;
    FOR_EACH (const FoldedStack, stack, stacks) {
        if (stack->command != command)
            print_command(stacks, stack_index, whole, line), print(context, g_strchomp(line->str));
        command = stack->command;
        if (style.value == FOLDED_PERCENT)
            g_string_printf(line, "%.2f%% ", 100 * ratio(stack->weight.period, whole));
        else
            g_string_printf(line, "%" PRId64 " ",
                            style.value == FOLDED_SAMPLES ? stack->weight.samples : stack->weight.period);
        append_frames(line, stack, style.from_leaves);
        print(context, g_strchomp(line->str));
    }
}
