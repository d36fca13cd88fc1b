#include "jobs/mem_delays.h"

#include "linux/files.h"

#include <string.h>

static bool gather(void *text, const char *bytes, size_t length, GError **error) {
    if (((GString *)text)->len + length > MIB) return fail(error, "a file of delays may have at most 1 MiB");
    return file_gather_document(text, bytes, length, error);
}

static bool add_delays(GArray *delays, const char *line, GError **error) {
    if (g_regex_match_simple("^\"?[1-9]\\d{0,2}(,\\d{3})+\"?$", line, G_REGEX_RAW, 0))
        return fail(error, "'%s' could be one delay or several; write each on a line of its own, with no comma", line);
    g_auto(GStrv) words = g_strsplit_set(line, " \t,;\"", -1);
    for (char **word = words; *word; word++) {
        gint64 delay;
        if (!**word) continue;
        if (!g_ascii_string_to_signed(*word, 10, 0, LONGEST_DELAY, &delay, NULL))
            return fail(error, "'%.40s' is not a whole number of cycles from 0 to %d", *word, LONGEST_DELAY);
        if (delays->len == MOST_DELAYS) return fail(error, "there may be at most %d delays", MOST_DELAYS);
        g_array_append_val(delays, delay);
    }
    return true;
}

GArray *delays_read(const char *path, GError **error) {
    g_autoptr(GString) text = g_string_new(NULL);
    if (!file_read_pieces(path, gather, text, error)) return NULL;
    g_string_replace(text, "\r\n", "\n", 0);
    g_auto(GStrv) lines = g_strsplit_set(text->str, "\r\n", -1);
    g_autoptr(GArray) delays = g_array_new(false, false, sizeof(int64_t));
    for (int i = 0; lines[i]; i++) {
        lines[i][strcspn(lines[i], "#")] = '\0';
        const char *line = g_strstrip(lines[i]);
        const bool is_title = delays->len == 0 && g_ascii_isalpha(line[*line == '"']);
        if (is_title || add_delays(delays, line, error)) continue;
        g_prefix_error(error, "%s, line %d: ", file_label(path), i + 1);
        return NULL;
    }
    if (delays->len) return g_steal_pointer(&delays);
    fail(error, "%s holds no delays: write a number of cycles on each line", file_label(path));
    return NULL;
}
