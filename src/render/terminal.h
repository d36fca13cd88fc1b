/* Text for people. Everything printed passes through here, and loses its control characters on the way: symbols, paths
 * and pasted input must not be able to drive the terminal. */
#pragma once

#include "model/base.h"

#include <stdio.h>

typedef enum { STYLE_PLAIN, STYLE_BOLD, STYLE_DIM, STYLE_GOOD, STYLE_WARN, STYLE_BAD } Style;

typedef struct {
    FILE *stream;
    bool interactive; /* a terminal, where progress bars may be drawn */
    bool colour;
    int width;
    bool verbose;
} Terminal;

Terminal terminal_open(FILE *stream, bool verbose);

void terminal_print(const Terminal *terminal, Style style, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* Prints a paragraph and a newline, indented, and wrapped to the terminal's width. */
void terminal_paragraph(const Terminal *terminal, Style style, int indent, const char *format, ...) G_GNUC_PRINTF(4, 5);

/* "cpuwhy: MESSAGE" on standard error. */
void terminal_complain(const char *message);

/* Valid UTF-8 with no control character but newlines. The caller frees it. */
char *terminal_printable(const char *text);
