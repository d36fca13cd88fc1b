#include "render/perf_header.h"

#include "formats/perf_data/attr.h"

#include <time.h>

static void print_line(const Terminal *terminal, const char *label, const char *text) {
    g_autofree char *line = text ? g_strdelimit(g_strdup(text), "\n", ' ') : NULL;
    if (line) terminal_print(terminal, STYLE_PLAIN, "# %s : %s\n", label, line);
}

void render_perf_header(const Terminal *terminal, const PerfFile *file) {
    terminal_print(terminal, STYLE_PLAIN, "# ========\n");
    const char *written = file->written_s > 0 ? ctime(&(time_t){(time_t)file->written_s}) : NULL;
    if (written) terminal_print(terminal, STYLE_PLAIN, "# captured on    : %s", written);
    const char *const facts[][2] = {{"hostname", file->host},
                                    {"os release", file->release},
                                    {"perf version", file->version},
                                    {"arch", file->arch},
                                    {"cpudesc", file->cpu_name}};
    for (size_t i = 0; i < G_N_ELEMENTS(facts); i++) print_line(terminal, facts[i][0], facts[i][1]);
    g_autoptr(GString) command = g_string_new(NULL);
    FOR_EACH (const char, word, file->command) g_string_append_printf(command, "%s ", word);
    print_line(terminal, "cmdline", command->len ? command->str : NULL);
    FOR_EACH (const PerfEvent, event, file->events) {
        g_autofree char *attributes = perf_attr_text(&event->attr);
        g_autofree char *text = g_strdup_printf("name = %s, %s", event->name ?: "?", attributes);
        print_line(terminal, "event", text);
    }
    terminal_print(terminal, STYLE_PLAIN, "# ========\n#\n");
}

void render_build_ids(const Terminal *terminal, const PerfFile *file) {
    g_autoptr(GList) paths = g_list_sort(g_hash_table_get_keys(file->build_ids), (GCompareFunc)strcmp);
    for (const GList *path = paths; path; path = path->next)
        terminal_print(terminal, STYLE_PLAIN, "%s %s\n", (char *)g_hash_table_lookup(file->build_ids, path->data),
                       (char *)path->data);
}
