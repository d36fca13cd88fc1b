/* Parsers for the kinds of value that several commands take. */
#include "cli/command.h"

bool option_flag(const char *value G_GNUC_UNUSED, void *member, GError **error G_GNUC_UNUSED) {
    *(bool *)member = true;
    return true;
}

bool option_tally(const char *value G_GNUC_UNUSED, void *member, GError **error G_GNUC_UNUSED) {
    ++*(int *)member;
    return true;
}

bool option_text(const char *value, void *member, GError **error G_GNUC_UNUSED) {
    *(const char **)member = value;
    return true;
}

bool option_ignored(const char *value G_GNUC_UNUSED, void *member G_GNUC_UNUSED, GError **error G_GNUC_UNUSED) {
    return true;
}

bool option_each(const char *value, void *member, GError **error) {
    Values *values = member;
    if (values->count == MOST_VALUES) return fail(error, "given too often: the limit is %d values", MOST_VALUES);
    values->items[values->count++] = value;
    return true;
}

bool option_natural(const char *value, void *member, GError **error) {
    guint64 number;
    if (!g_ascii_string_to_unsigned(value, 10, 0, G_MAXINT, &number, NULL))
        return fail(error, "'%s' is not a whole number from 0 to %d", value, G_MAXINT);
    *(Natural *)member = (Natural){(int)number, true};
    return true;
}

bool option_positive(const char *value, void *member, GError **error) {
    guint64 number;
    if (!g_ascii_string_to_unsigned(value, 10, 1, G_MAXINT, &number, NULL))
        return fail(error, "'%s' is not a whole number from 1 to %d", value, G_MAXINT);
    *(int *)member = (int)number;
    return true;
}

bool option_duration(const char *value, void *member, GError **error) {
    static const struct {
        const char *name;
        double seconds;
    } units[] = {{"", 1}, {"s", 1}, {"ms", 1e-3}, {"m", 60}, {"min", 60}, {"h", 3600}};
    char *unit;
    const double amount = g_ascii_strtod(value, &unit);
    if (unit != value && amount >= 0 && isfinite(amount)) {
        while (*unit == ' ') unit++;
        for (size_t i = 0; i < G_N_ELEMENTS(units); i++) {
            if (g_ascii_strcasecmp(unit, units[i].name) != 0) continue;
            *(double *)member = amount * units[i].seconds;
            return true;
        }
    }
    return fail(error, "'%s' is not a time such as 10s, 500ms or 2m", value);
}

/* Interning spares the settings an owner. */
bool option_list(const char *value, void *member, GError **error G_GNUC_UNUSED) {
    const char **list = member;
    g_autofree char *joined = *list ? g_strjoin(",", *list, value, NULL) : g_strdup(value);
    *list = g_intern_string(joined);
    return true;
}
