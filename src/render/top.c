#include "render/top.h"

#include "render/report.h"

#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>

static void render_frame(const Terminal *terminal, const Run *run) {
    g_autoptr(GDateTime) now = g_date_time_new_now_local();
    g_autofree char *time = g_date_time_format(now, "%T");
    terminal_print(terminal, STYLE_DIM, "cpuwhy top, %s%s\n", time, terminal->interactive ? ". Ctrl-C ends it." : "");
    if (run)
        render_report(terminal, run);
    else
        terminal_paragraph(terminal, STYLE_PLAIN, 0, "No process that you may watch is busy.");
}

/* Lines are cut at the window's edge, and not wrapped, so that they can be counted. */
static void draw(FILE *stream, const char *frame) {
    struct winsize size = {0};
    ioctl(fileno(stream), TIOCGWINSZ, &size);
    const char *end = frame;
    for (int rows = size.ws_row ?: G_MAXUINT16; rows > 1 && strchr(end, '\n'); rows--) end = strchr(end, '\n') + 1;
    fprintf(stream, "\033[H\033[2J\033[?7l%.*s\033[0m\033[?7h", (int)(end - frame), frame);
}

void render_top(const Terminal *terminal, const Run *run) {
    if (!terminal->interactive) {
        render_frame(terminal, run);
        terminal_print(terminal, STYLE_PLAIN, "\n");
        return;
    }
    char *frame = NULL;
    size_t length;
    Terminal window = terminal_open(terminal->stream, terminal->verbose); /* it may have been resized */
    if (!(window.stream = open_memstream(&frame, &length))) return;
    render_frame(&window, run);
    fclose(window.stream);
    draw(terminal->stream, frame);
    free(frame);
}
