/* What takes a report in place of a terminal's stream, so that each renderer serves the HTML page too. Text arrives
 * printable, and nothing that is passed outlives the call. */
#pragma once

#include "render/table.h"

struct Surface {
    void (*print)(Surface *surface, Style style, const char *text);
    void (*paragraph)(Surface *surface, Style style, const char *text);
    void (*fact)(Surface *surface, const char *label, const char *text);
    void (*table)(Surface *surface, const Table *table);
    bool (*draw)(Surface *surface, Picture picture, const void *subject);
};
