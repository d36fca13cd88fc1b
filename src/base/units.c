#include "base/units.h"

#include "base/base.h"

#include <stdio.h>
#include <string.h>

static Formatted with_unit(double value, const char *unit) {
    if (!isfinite(value)) return (Formatted){"?"};
    Formatted result;
    snprintf(result.text, sizeof result.text, fabs(value) < 999.5 ? "%.3g%s" : "%.0f%s", value, unit);
    return result;
}

static bool ungrouped;

void units_stop_grouping(void) {
    ungrouped = true;
}

Formatted format_count(double count) {
    if (!(fabs(count) < 1e20)) return (Formatted){"?"};
    Formatted plain, result = {""};
    const int length = snprintf(plain.text, sizeof plain.text, "%.0f", count);
    if (ungrouped) return plain;
    char *out = result.text;
    for (int i = 0; i < length; i++) {
        if (i > 0 && g_ascii_isdigit(plain.text[i - 1]) && (length - i) % 3 == 0) *out++ = ',';
        *out++ = plain.text[i];
    }
    return result;
}

Formatted format_rounded(double count) {
    if (fabs(count) >= 999.5e6) return with_unit(count / 1e9, " billion");
    if (fabs(count) >= 999.5e3) return with_unit(count / 1e6, " million");
    if (fabs(count) < 999.5) return with_unit(count, "");
    const double step = pow(10, floor(log10(fabs(count))) - 2);
    return format_count(round(count / step) * step);
}

Formatted format_bytes(double bytes) {
    static const char *const units[] = {" bytes", " KiB", " MiB", " GiB", " TiB"};
    size_t unit = 0;
    for (; fabs(bytes) >= 1024 && unit + 1 < G_N_ELEMENTS(units); unit++) bytes /= 1024;
    return with_unit(bytes, unit == 0 && fabs(bytes - 1) < 0.005 ? " byte" : units[unit]);
}

Formatted format_seconds(double seconds) {
    if (fabs(seconds) >= 0.9995 || seconds == 0) return with_unit(seconds, " s");
    if (fabs(seconds) >= 0.9995e-3) return with_unit(seconds * 1e3, " ms");
    if (fabs(seconds) >= 0.9995e-6) return with_unit(seconds * 1e6, " us");
    return with_unit(seconds * 1e9, " ns");
}
