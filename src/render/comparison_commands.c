#include "render/comparison_commands.h"

#include "base/statistics.h"
#include "render/chart.h"
#include "render/table.h"

#include <inttypes.h>

enum { INDENT = 2 };
#define NOTABLE_FIXED 0.05 /* of the smallest cost */

Formatted format_measure(const Comparison *comparison, double value) {
    if (comparison_is_by(comparison, BY_MEMORY)) return format_bytes(value);
    return g_str_has_suffix(comparison->measure ?: "", " time") ? format_seconds(value) : format_rounded(value);
}

Formatted format_ratio(double ratio) {
    Formatted result = {"?"};
    if (isnan(ratio)) return result;
    g_snprintf(result.text, sizeof result.text, ratio < 10 ? "%.2fx" : ratio < 100 ? "%.1fx" : "%.0fx", ratio);
    return result;
}

char *side_spread(const Comparison *comparison, const Side *side) {
    if (side->values->len < 2) return g_strdup(side->values->len ? "one run" : "");
    GString *text = g_string_new(NULL);
    g_string_printf(text, "median of %u, from %s to %s", side->values->len,
                    format_measure(comparison, reals_quantile(side->values, 0)).text,
                    format_measure(comparison, reals_quantile(side->values, 1)).text);
    if (side->outliers)
        g_string_append_printf(text, ", %" PRId64 " outlier%s", side->outliers, side->outliers > 1 ? "s" : "");
    return g_string_free(text, false);
}

/* n log n is within the linear band: over any range that can be timed, it is hardly steeper. */
static const char *name_of_power(const Growth *growth) {
    static const struct {
        double from, to;
        const char *name;
    } bands[] = {{0.8, 1.25, " (about linear)"}, {1.7, 2.35, " (quadratic)"}, {2.65, 3.4, " (cubic)"}};
    for (size_t i = 0; i < G_N_ELEMENTS(bands); i++)
        if (growth->exponent >= bands[i].from && growth->exponent <= bands[i].to) return bands[i].name;
    return "";
}

static char *law_of(const Comparison *comparison, const Growth *growth) {
    const char *measure = comparison_is_by(comparison, BY_INSTRUCTIONS) ? "count of instructions" : comparison->measure ?: "cost";
    const char *n = growth->parameter;
    switch (growth->law) {
    case GROWTH_POWER:
        return g_strdup_printf("The %s of '%s' %s as %s^%.1f%s.", measure, growth->command,
                               growth->exponent < 0 ? "falls" : "grows", n, growth->exponent, name_of_power(growth));
    case GROWTH_EXPONENTIAL:
        return g_strdup_printf("The %s of '%s' grows exponentially: it doubles when %s rises by %s.", measure,
                               growth->command, n, format_rounded(1 / growth->exponent).text);
    case GROWTH_FLAT: return g_strdup_printf("The %s of '%s' hardly changes with %s.", measure, growth->command, n);
    default:
        return g_strdup_printf("The %s of '%s' changes by %s while %s rises by %s, but these runs show no law.",
                               measure, growth->command, format_ratio(growth->ratio).text, n,
                               format_ratio(growth->last / growth->first).text);
    }
}

static void render_growth_details(const Terminal *terminal, const Comparison *comparison, const Growth *growth) {
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_printf(text, "From %s = %s to %s it changes by %s.", growth->parameter, format_rounded(growth->first).text,
                    format_rounded(growth->last).text, format_ratio(growth->ratio).text);
    if (growth->law == GROWTH_POWER)
        g_string_append_printf(text, " The power's 95%% interval is %.2f to %.2f.", growth->low, growth->high);
    if (growth->fixed > NOTABLE_FIXED * comparison->a.value)
        g_string_append_printf(text, " A fixed %s, such as start-up, is left out of the law.",
                               format_measure(comparison, growth->fixed).text);
    if (growth->law == GROWTH_UNCLEAR)
        g_string_printf(
            text,
            "From end to end that is %s^%.1f, start-up included. Larger sizes, more runs or --by cpu may show a law.",
            growth->parameter, log(growth->ratio) / log(growth->last / growth->first));
    terminal_paragraph(terminal, STYLE_PLAIN, INDENT, "%s", text->str);
}

static bool is_behind(const Side *side) {
    return g_strcmp0(estimate_larger((Estimate){side->ratio, side->low, side->high}), "b") == 0;
}

char *commands_verdict(const Comparison *comparison) {
    const Side *a = &comparison->a;
    const guint count = comparison->commands->len;
    if (comparison->growth->len == 1) return law_of(comparison, comparison->growth->pdata[0]);
    if (count == 1)
        return g_strdup_printf("'%s': %s (%s).", a->name ?: "", format_measure(comparison, a->value).text,
                               comparison->measure);
    guint behind = 0, references = 0;
    FOR_EACH (const Side, side, comparison->commands)
        behind += is_behind(side), references += side->reference == side_index;
    if (references > 1 || comparison->gate)
        return g_strdup_printf("%u commands by %s, each against the %s%s.", count, comparison->measure,
                               comparison->gate ? "first" : "best", references > 1 ? " with the same parameters" : "");
    if (behind == 0)
        return g_strdup_printf("No difference in %s is shown among %u commands.", comparison->measure, count);
    if (behind + 1 == count)
        return g_strdup_printf("'%s' is the best of %u by %s.", a->name ?: "", count, comparison->measure);
    return g_strdup_printf("'%s' is the best of %u by %s, but is not shown to differ from %u of them.", a->name ?: "",
                           count, comparison->measure, count - 1 - behind);
}

static void add_row(Table *table, const Comparison *comparison, const Side *side) {
    const Style style = comparison->gate && side->ratio > 1 + comparison->limit ? STYLE_WARN : STYLE_PLAIN;
    g_autofree char *spread = side_spread(comparison, side);
    table_cell(table, style, "%s", side->name ?: "");
    table_cell(table, style, "%s", format_measure(comparison, side->value).text);
    table_cell(table, style, "%s", format_ratio(side->ratio).text);
    if (isnan(side->low))
        table_cell(table, style, "%s", "");
    else
        table_cell(table, style, "%s to %s", format_ratio(side->low).text, format_ratio(side->high).text);
    table_cell(table, style, "%s", spread);
}

static void render_lone(const Terminal *terminal, const Comparison *comparison) {
    const Side *side = &comparison->a;
    g_autofree char *spread = side_spread(comparison, side);
    terminal_paragraph(terminal, STYLE_PLAIN, INDENT, "%s", spread);
    if (!isnan(side->elapsed_s))
        terminal_paragraph(terminal, STYLE_PLAIN, INDENT, "%s in its own code, %s in the kernel, %s at its peak",
                           format_seconds(side->user_s).text, format_seconds(side->kernel_s).text,
                           format_bytes(side->peak_bytes).text);
}

static void render_table(const Terminal *terminal, const Comparison *comparison) {
    Table *table = table_create("command|>median|>relative|95% interval|runs");
    FOR_EACH (const Side, side, comparison->commands) add_row(table, comparison, side);
    terminal_print(terminal, STYLE_PLAIN, "\n");
    table_finish(table, terminal, INDENT);
}

void render_commands(const Terminal *terminal, const Run *run) {
    const Comparison *comparison = run->comparison;
    g_autofree char *verdict = commands_verdict(comparison);
    terminal_paragraph(terminal, STYLE_BOLD, 0, "%s", verdict);
    FOR_EACH (const Growth, growth, comparison->growth) {
        g_autofree char *law = law_of(comparison, growth);
        if (comparison->growth->len > 1) terminal_paragraph(terminal, STYLE_PLAIN, 0, "%s", law);
        render_growth_details(terminal, comparison, growth);
    }
    (comparison->commands->len == 1 ? render_lone : render_table)(terminal, comparison);
    if (!run->charts->len || !(terminal->verbose || terminal->surface)) return;
    terminal_print(terminal, STYLE_PLAIN, "\n");
    render_charts(terminal, run->charts);
}
