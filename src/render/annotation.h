#pragma once

#include "model/run.h"
#include "render/terminal.h"

/* Source and assembly together. Unless the terminal is verbose, a long function has its cold parts folded. */
void render_annotation(const Terminal *terminal, const Run *run);

/* The same, and then its lines of source by their shares. */
void render_annotation_by_line(const Terminal *terminal, const Run *run);
