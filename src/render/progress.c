#include "render/progress.h"

#include "render/terminal.h"

enum { BAR_WIDTH = 30, FRAME_WIDTH = 4 };

void render_progress(double share, const char *note) {
    const Terminal terminal = terminal_open(stderr, false);
    if (!terminal.interactive) return;
    fputc('\r', stderr);
    if (share < 1) {
        g_autofree char *bar = g_strnfill((gsize)(fmax(share, 0) * BAR_WIDTH), '#');
        /* A line that wrapped could not be drawn over. */
        const int room = terminal.width - BAR_WIDTH - FRAME_WIDTH;
        terminal_print(&terminal, STYLE_PLAIN, "[%-*s] %.*s", BAR_WIDTH, bar, room, note ?: "");
    }
    fputs("\033[K", stderr);
}
