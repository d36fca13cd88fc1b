/* The results of `cpuwhy mem`. */
#pragma once

#include "model/calibration.h"
#include "model/run.h"
#include "render/terminal.h"

/* The survey, or else the single tests. */
void render_mem(const Terminal *terminal, const Run *run);

/* One of MLC's modes, in the lines that MLC prints. */
void render_mlc_test(const Terminal *terminal, const MemoryTest *test);
