#include "render/cells.h"

#include "base/units.h"

void table_place(Table *table, const Place *place) {
    g_autofree char *label = place ? place_label(place) : NULL;
    table_cell(table, STYLE_PLAIN, "%s", label ?: "");
}

void table_figure(Table *table, double value) {
    table_cell(table, STYLE_PLAIN, "%s", isnan(value) ? "-" : format_rounded(value).text);
}
