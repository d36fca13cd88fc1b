/* The progress bar. */
#pragma once

/* Draws a bar and a note on standard error, if that is a terminal, and wipes them at a share of 1. */
void render_progress(double share, const char *note);
