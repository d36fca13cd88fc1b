#pragma once

#include "model/run.h"
#include "render/terminal.h"

void render_counter_check(const Terminal *terminal, const Run *run);
