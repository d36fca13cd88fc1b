/* The Run's JSON form. */
#include "base/units.h"
#include "model/run.h"

#include <string.h>

static Run *parse(const char *text, GError **error) {
    return run_from_text(text, strlen(text), error);
}

static void test_round_trip(void) {
    g_autoptr(Run) run = run_create("run");
    run_set_command(run, (char *[]){"app", "caf\xe9", NULL});
    Count *count = schema_append(run->counts, &count_schema);
    count->name = g_strdup("cycles:u");
    count->value = 123456789012345;
    Finding *finding = finding_add(run->findings, "divider", 0.5, CONFIDENCE_LIKELY);
    finding->where = schema_create(&place_schema);
    finding->where->offset = UINT64_MAX;

    g_autofree char *text = run_to_text(run);
    g_autoptr(Run) again = parse(text, NULL);
    g_autofree char *text_again = run_to_text(again);
    g_assert_cmpstr(text, ==, text_again);
    g_assert_cmpfloat(count_find(again->counts, "cycles:u")->value, ==, 123456789012345);
    g_assert_cmpuint(((Finding *)again->findings->pdata[0])->where->offset, ==, UINT64_MAX);
    g_assert_nonnull(strstr(text, "\"elapsed_s\": null"));
    g_assert_nonnull(strstr(text, "\"line\": null"));
}

static void test_damage_is_named(void) {
    static const char *const cases[][2] = {
        {"{\"format\": 1, \"findings\": [", "cut short"},
        {"{\"format\": 2}", "newer cpuwhy"},
        {"[1]", "not a cpuwhy document"},
        {"{\"format\": 1, \"findings\": [{\"cause\": \"x\", \"share\": \"all\"}]}",
         ".findings[0].share should be a number"},
        {"{\"format\": 1, \"findings\": [{}]}", ".findings[0].cause is missing"},
        {"{\"format\": 1, \"counts\": {\"cycles\": 3}}", ".counts.cycles should be an object"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GError) error = NULL;
        g_assert_null(parse(cases[i][0], &error));
        g_assert_nonnull(strstr(error->message, cases[i][1]));
    }
}

static void test_only_speed_variables_are_kept(void) {
    g_setenv("SECRET_TOKEN", "hunter2", true);
    g_setenv("OMP_NUM_THREADS", "3", true);
    g_autoptr(Run) run = run_create("run");
    run_set_command(run, (char *[]){"app", NULL});
    g_autofree char *text = run_to_text(run);
    g_assert_null(strstr(text, "hunter2"));
    g_assert_nonnull(strstr(text, "OMP_NUM_THREADS=3"));
}

static void test_units(void) {
    const Formatted got[] = {format_count(-1234567), format_rounded(12345), format_rounded(4.1e6),
                             format_bytes(1),        format_bytes(1536),    format_seconds(0.0352)};
    const char *const wanted[] = {"-1,234,567", "12,300", "4.1 million", "1 byte", "1.5 KiB", "35.2 ms"};
    for (size_t i = 0; i < G_N_ELEMENTS(got); i++) g_assert_cmpstr(got[i].text, ==, wanted[i]);
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/document/round-trip", test_round_trip);
    g_test_add_func("/document/damage-is-named", test_damage_is_named);
    g_test_add_func("/document/only-speed-variables-are-kept", test_only_speed_variables_are_kept);
    g_test_add_func("/document/units", test_units);
    return g_test_run();
}
