#include "jobs/diff_scan.h"

#include <string.h>

static void axis_destroy(void *item) {
    ScanAxis *axis = item;
    g_free(axis->name);
    g_ptr_array_unref(axis->values);
    g_free(axis);
}

GPtrArray *scan_create(void) {
    return g_ptr_array_new_with_free_func(axis_destroy);
}

static GPtrArray *add_axis(GPtrArray *scan, const char *name, GError **error) {
    if (!*name || strpbrk(name, "{}")) return fail(error, "'%s' cannot name a parameter: give n for {n}", name), NULL;
    FOR_EACH (const ScanAxis, other, scan)
        if (g_str_equal(other->name, name)) return fail(error, "two parameters are called %s", name), NULL;
    ScanAxis *axis = g_new(ScanAxis, 1);
    *axis = (ScanAxis){g_strdup(name), g_ptr_array_new_with_free_func(g_free)};
    g_ptr_array_add(scan, axis);
    return axis->values;
}

bool scan_add_list(GPtrArray *scan, const char *name, const char *values, GError **error) {
    GPtrArray *list = add_axis(scan, name, error);
    if (!list) return false;
    for (const char *at = values;; at++) {
        GString *value = g_string_new(NULL);
        for (; *at && *at != ','; at++)
            g_string_append_c(value, *at == '\\' && at[1] && strchr(",\\", at[1]) ? *++at : *at);
        g_ptr_array_add(list, g_string_free(value, false));
        if (!*at) return true;
    }
}

/* Raises `decimals` to as many as it has. */
static bool read_decimal(const char *text, double *number, int *decimals, GError **error) {
    if (!g_regex_match_simple("^[-+]?(\\d{1,15}(\\.\\d{0,9})?|\\.\\d{1,9})$", text, G_REGEX_RAW, 0))
        return fail(error, "'%s' is not a plain number, such as 8 or 0.5", text);
    const char *point = strchr(text, '.');
    if (point) *decimals = MAX(*decimals, (int)strlen(point + 1));
    *number = g_ascii_strtod(text, NULL);
    return true;
}

bool scan_add_range(GPtrArray *scan, const char *name, const char *least, const char *most, const char *step,
                    GError **error) {
    double from = 0, to = 0, by = 1;
    int decimals = 0;
    if (!read_decimal(least, &from, &decimals, error) || !read_decimal(most, &to, &(int){0}, error) ||
        !read_decimal(step ?: "1", &by, &decimals, error))
        return false;
    if (by <= 0 || to < from) return fail(error, "a scan goes up from its first number, in steps above 0");
    const double steps = floor((to - from) / by + 1e-9);
    if (steps >= MOST_COMMANDS)
        return fail(error,
                    "that scan has %.0f values, and the limit is %d: give a larger step with -D, or a list with -L",
                    steps + 1, MOST_COMMANDS);
    GPtrArray *list = add_axis(scan, name, error);
    for (int i = 0; list && i <= steps; i++) texts_add(list, "%.*f", decimals, from + i * by);
    return list != NULL;
}

guint scan_size(const GPtrArray *scan) {
    guint64 size = 1;
    FOR_EACH (const ScanAxis, axis, scan) size = MIN(size * axis->values->len, MOST_COMMANDS + 1);
    return (guint)size;
}

void scan_pick(const GPtrArray *scan, guint combination, GPtrArray *parameters) {
    FOR_EACH (const ScanAxis, axis, scan) {
        Parameter *parameter = schema_append(parameters, &parameter_schema);
        *parameter = (Parameter){g_strdup(axis->name), g_strdup(axis->values->pdata[combination % axis->values->len])};
        combination /= axis->values->len;
    }
}

static const Parameter *parameter_at(const char *text, const GPtrArray *parameters) {
    FOR_EACH (const Parameter, parameter, parameters)
        if (*text == '{' && g_str_has_prefix(text + 1, parameter->name) && text[1 + strlen(parameter->name)] == '}')
            return parameter;
    return NULL;
}

/* In one pass, so that a value which looks like a parameter stays as it is. */
char *scan_fill(const char *text, const GPtrArray *parameters) {
    if (!text) return NULL;
    GString *filled = g_string_new(NULL);
    while (*text) {
        const Parameter *parameter = parameter_at(text, parameters);
        g_string_append_len(filled, parameter ? parameter->value : text, parameter ? -1 : 1);
        text += parameter ? strlen(parameter->name) + 2 : 1;
    }
    return g_string_free(filled, false);
}
