#include "cli/mem_values.h"

#include "bench/plan.h"
#include "cli/command.h"
#include "jobs/mem_delays.h"

#include <string.h>

enum { SMALLEST_WINDOW = 16, LONGEST_S = 7 * 24 * 3600 };

bool option_buffer(const char *value, void *member, GError **error) {
    if (!g_regex_match_simple("^\\d+(\\.\\d+)? ?([kmgt](i?b)?)?$", value, G_REGEX_CASELESS | G_REGEX_RAW, 0))
        return fail(error, "'%s' is not a size such as 100000 (KiB), 10m or 2g", value);
    const char *units = "kmgt", *unit = value + strspn(value, "0123456789. ");
    const int power = *unit ? (int)(strchr(units, g_ascii_tolower(*unit)) - units) + 1 : 1;
    const double bytes = g_ascii_strtod(value, NULL) * pow(KIB, power);
    if (bytes < KIB || bytes > 0x1p56) return fail(error, "'%s' is too %s", value, bytes < KIB ? "small" : "large");
    *(int64_t *)member = (int64_t)bytes;
    return true;
}

static bool parse_within(const char *value, int64_t least, int64_t most, int64_t *number, GError **error) {
    return g_ascii_string_to_signed(value, 10, least, most, number, NULL) ||
           fail(error, "'%s' is not a whole number from %d to %d", value, (int)least, (int)most);
}

bool option_index(const char *value, void *member, GError **error) {
    Number *number = member;
    return number->given = parse_within(value, 0, G_MAXINT, &number->value, error);
}

bool option_delay(const char *value, void *member, GError **error) {
    Number *number = member;
    return number->given = parse_within(value, 0, LONGEST_DELAY, &number->value, error);
}

bool option_stride(const char *value, void *member, GError **error) {
    if (!option_positive(value, member, error)) return false;
    return *(int *)member % sizeof(void *) == 0 ||
           fail(error, "'%s' is not a multiple of 8, the size of a pointer", value);
}

bool option_window(const char *value, void *member, GError **error) {
    if (!option_positive(value, member, error)) return false;
    return *(int *)member >= SMALLEST_WINDOW ||
           fail(error, "a window of under %d lines would not defeat the prefetchers", SMALLEST_WINDOW);
}

bool option_measuring_time(const char *value, void *member, GError **error) {
    if (!option_duration(value, member, error)) return false;
    const double seconds = *(double *)member;
    return (seconds > 0 && seconds <= LONGEST_S) || fail(error, "the time must be above 0, and a week at most");
}

bool option_mix(const char *value, void *member, GError **error) {
    gint64 number = 0;
    g_ascii_string_to_signed(value, 10, 1, G_MAXINT, &number, NULL);
    for (const NamedMix *mix = mlc_mixes; number && mix->name; mix++)
        if (mix->number == number) return (*(const NamedMix **)member = mix);
    return fail(error, "-W%s is not offered; the mixes are 2 to 12, and 19", value);
}

bool option_kernels(const char *value, void *member, GError **error) {
    g_auto(GStrv) names = g_strsplit(*value ? value : ",", ",", -1);
    for (char **name = names; *name; name++) {
        unsigned named = g_ascii_strcasecmp(g_strstrip(*name), "all") == 0 ? (1U << KERNEL_COUNT) - 1 : 0;
        for (int i = 0; i < KERNEL_COUNT; i++) named |= (g_ascii_strcasecmp(*name, named_kernels[i].name) == 0) << i;
        if (!named) return fail(error, "'%s' is not load, store, copy, triad, vector-triad or all", *name);
        *(unsigned *)member |= named;
    }
    return true;
}

const char *mlc_refusal(const char *option) {
    static const char *const modes[] = {"--memory_bandwidth_scan",
                                        "--c2c_bandwidth",
                                        "--c2c_readerbw_matrix",
                                        "--concurrent_bandwidth",
                                        "--delay_pointer_chase",
                                        "--per_llc_cluster",
                                        NULL};
    if (g_strv_contains(modes, option)) return "this mode of MLC is not offered";
    if (g_str_equal(option, "--peak_bandwidth")) return "this is now called --peak_injection_bandwidth";
    if (strlen(option) != 2) return NULL;
    if (strchr("124", option[1])) return "MLC's -Z1, -Z2 and -Z4 are not offered; -Z alone is";
    return strchr("BCEfGIJKMnoOpPqQsS", option[1]) ? "this flag of MLC is not offered" : NULL;
}
