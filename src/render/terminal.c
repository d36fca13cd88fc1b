#include "render/terminal.h"

#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum { WIDEST = 120, NARROWEST = 40, LABEL_WIDTH = 11 };

static const char *const escapes[] = {
    [STYLE_BOLD] = "1", [STYLE_DIM] = "2", [STYLE_GOOD] = "32", [STYLE_WARN] = "33", [STYLE_BAD] = "1;31"};

Terminal terminal_open(FILE *stream, bool verbose) {
    const bool interactive = isatty(fileno(stream)) && g_strcmp0(g_getenv("TERM"), "dumb") != 0;
    const char *no_colour = g_getenv("NO_COLOR");
    struct winsize size = {0};
    ioctl(fileno(stream), TIOCGWINSZ, &size);
    return (Terminal){.stream = stream,
                      .interactive = interactive,
                      .colour = interactive && !(no_colour && *no_colour),
                      .width = size.ws_col ? CLAMP(size.ws_col, NARROWEST, WIDEST) : WIDEST,
                      .verbose = verbose};
}

static bool reorders_text(gunichar character) {
    return (character >= 0x202a && character <= 0x202e) || (character >= 0x2066 && character <= 0x2069);
}

char *terminal_printable(const char *text) {
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    GString *safe = g_string_new(NULL);
    for (const char *at = valid; *at; at = g_utf8_next_char(at)) {
        const gunichar character = g_utf8_get_char(at);
        const bool control = (g_unichar_iscntrl(character) && character != '\n') || reorders_text(character);
        g_string_append_unichar(safe, character == '\t' ? ' ' : control ? '?' : character);
    }
    return g_string_free(safe, false);
}

void terminal_print(const Terminal *terminal, Style style, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *safe = terminal_printable(text);
    if (terminal->surface)
        terminal->surface->print(terminal->surface, style, safe);
    else if (terminal->colour && style != STYLE_PLAIN)
        fprintf(terminal->stream, "\033[%sm%s\033[0m", escapes[style], safe);
    else
        fputs(safe, terminal->stream);
}

/* How many bytes of the text go on a line of `room` columns. A word is never broken. */
static size_t line_length(const char *text, int room) {
    size_t length = strcspn(text, " ");
    while (text[length]) {
        const size_t longer = length + 1 + strcspn(text + length + 1, " ");
        if (g_utf8_strlen(text, longer) > room) break;
        length = longer;
    }
    return length;
}

static void print_wrapped(const Terminal *terminal, Style style, int indent, const char *text) {
    for (const char *rest = text; *rest; rest += strspn(rest, " ")) {
        const size_t length = line_length(rest, terminal->width - indent);
        terminal_print(terminal, style, "%*s%.*s", indent, "", (int)length, rest);
        fputc('\n', terminal->stream);
        rest += length;
    }
}

void terminal_paragraph(const Terminal *terminal, Style style, int indent, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *safe = g_strdelimit(terminal_printable(text), "\n", ' ');
    if (terminal->surface)
        terminal->surface->paragraph(terminal->surface, style, safe);
    else
        print_wrapped(terminal, style, indent, safe);
}

void terminal_page_heading(const Terminal *terminal, const char *heading) {
    if (terminal->surface) terminal_print(terminal, STYLE_BOLD, "\n%s\n", heading);
}

void terminal_fact(const Terminal *terminal, const char *label, const char *text) {
    g_autofree char *safe_label = terminal_printable(label), *safe_text = terminal_printable(text);
    if (terminal->surface) {
        terminal->surface->fact(terminal->surface, safe_label, safe_text);
        return;
    }
    terminal_print(terminal, STYLE_DIM, "%-*s ", LABEL_WIDTH, label);
    terminal_print(terminal, STYLE_PLAIN, "%s\n", text);
}

bool terminal_draw(const Terminal *terminal, Picture picture, const void *subject) {
    return terminal->surface && terminal->surface->draw(terminal->surface, picture, subject);
}

void terminal_complain(const char *message) {
    const Terminal terminal = terminal_open(stderr, false);
    terminal_print(&terminal, STYLE_PLAIN, "cpuwhy: %s\n", message);
}
