/* Text for people. Everything printed passes through here, and loses its control characters on the way: symbols, paths
 * and pasted input must not be able to drive the terminal. The same calls make the HTML page, where the first line
 * is the verdict and a line that is bold throughout is a heading. */
#pragma once

#include "base/base.h"

#include <stdio.h>

typedef enum { STYLE_PLAIN, STYLE_BOLD, STYLE_DIM, STYLE_GOOD, STYLE_WARN, STYLE_BAD } Style;

typedef struct Surface Surface;
typedef struct Table Table;

typedef struct {
    FILE *stream;
    Surface *surface; /* one of the two is NULL */
    bool interactive; /* a terminal, where progress bars may be drawn */
    bool colour;
    int width;
    bool verbose;
} Terminal;

Terminal terminal_open(FILE *stream, bool verbose);

void terminal_print(const Terminal *terminal, Style style, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* Prints a paragraph and a newline, indented, and wrapped to the terminal's width. */
void terminal_paragraph(const Terminal *terminal, Style style, int indent, const char *format, ...) G_GNUC_PRINTF(4, 5);

/* A heading that only a page shows, which needs them to navigate by. */
void terminal_page_heading(const Terminal *terminal, const char *heading);

/* Prints a line that starts with a label, which lines up with those of its neighbours. */
void terminal_fact(const Terminal *terminal, const char *label, const char *text);

/* What a page can show better than text can, each with the type of its subject. */
typedef enum {
    PICTURE_FINDING,    /* RankedFinding */
    PICTURE_CHART,      /* Chart, with its title, method and conclusion */
    PICTURE_TIME_SPLIT, /* Run with a profile */
    PICTURE_SIDES,      /* Comparison of two */
    PICTURE_TIMELINE,   /* Run */
    PICTURE_FLAME,      /* Run */
    PICTURE_TOP_DOWN,   /* GPtrArray of Metric */
    PICTURE_TOPOLOGY,   /* Machine */
    PICTURE_COUNT,
} Picture;

/* What takes a report in place of a terminal's stream, so that each renderer serves the HTML page too. Text arrives
 * printable, and nothing that is passed outlives the call. */
struct Surface {
    void (*print)(Surface *surface, Style style, const char *text);
    void (*paragraph)(Surface *surface, Style style, const char *text);
    void (*fact)(Surface *surface, const char *label, const char *text);
    void (*table)(Surface *surface, const Table *table);
    bool (*draw)(Surface *surface, Picture picture, const void *subject);
};

/* Draws the picture here, and says whether it did: in text it never does. A Run's charts, timeline and flame graph go
 * at the end of its page if no renderer places them. */
bool terminal_draw(const Terminal *terminal, Picture picture, const void *subject);

/* "cpuwhy: MESSAGE" on standard error. */
void terminal_complain(const char *message);

/* Valid UTF-8 with no control character but newlines. The caller frees it. */
char *terminal_printable(const char *text);
