/* Cells that many tables have. */
#pragma once

#include "model/finding.h"
#include "render/table.h"

/* Empty for NULL. */
void table_place(Table *table, const Place *place);

/* Rounded, or a dash for NAN. */
void table_figure(Table *table, double value);
