/* Charts in text: at most 80 columns of ASCII, which need no colour and survive being pasted. */
#pragma once

#include "model/chart.h"
#include "render/terminal.h"

/* The title, the picture and the conclusion; when verbose, also every figure with its spread, and the method. The chart
 * may come from an edited document: what cannot be drawn is left out. */
void render_chart(const Terminal *terminal, const Chart *chart);

/* Each of a list of Chart, with an empty line between them. */
void render_charts(const Terminal *terminal, const GPtrArray *charts);
