/* perf.data: decoded, put in order, walked, and shown in each of report's views. */
#include "fuzz.h"

#include "cli/report_views.h"

#include <string.h>

#define VIEW_FLAG(flag, ...) "--" flag,

extern const Command explain_command, report_command;

/* The choice must not hang on the length alone, which few changes to a binary file leave valid. */
void fuzz_perf_data(const GString *input) {
    static const char *const views[] = {"--json",
                                        "--tree",
                                        "--folded",
                                        "--events",
                                        "--callers=true",
                                        "--callees=true",
                                        "--time=10%-60%",
                                        "--sort=line,cpu",
                                        "--html=/dev/null",
                                        "--sort=thread,library",
                                        REPORT_VIEWS(VIEW_FLAG)};
    const guint choice = g_string_hash(input) % (G_N_ELEMENTS(views) + 2);
    g_unsetenv("DEBUGINFOD_URLS");
    if (choice < G_N_ELEMENTS(views))
        INVOKE(report_command, "-v", views[choice], scratch_file(input));
    else
        INVOKE(explain_command, "-v", scratch_file(input));
}

/* Its fields are aligned words, and what follows a change must stay in place. */
void mutate_words(GString *bytes, GRand *random) {
    static const uint64_t edges[] = {0, 1, 2, 8, 10, 255, 4096, INT32_MAX, UINT32_MAX, INT64_MAX, INT64_MIN, -4096, -1};
    const size_t width = 1 << g_rand_int_range(random, 0, 4), places = bytes->len / width;
    if (places == 0) return;
    char *to = bytes->str + width * g_rand_int_range(random, 0, places);
    switch (g_rand_int_range(random, 0, 8)) {
    case 0: g_string_truncate(bytes, to - bytes->str); break;
    case 1: *to ^= 1 << g_rand_int_range(random, 0, 8); break;
    case 2:
    case 3: memmove(to, bytes->str + width * g_rand_int_range(random, 0, places), width); break;
    default: memcpy(to, &edges[g_rand_int_range(random, 0, G_N_ELEMENTS(edges))], width); break;
    }
}
