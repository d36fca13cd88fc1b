/* The views that `report` has beside its general ones. A row gives the flag, a RecordingVisitor, a Renderer and the
 * flag's help. The renderer prints nothing for a Run that lacks its section, so `explain` calls it too. */
#pragma once

#include "profile/recording.h"

// clang-format off
#define REPORT_VIEWS(ROW) \
    /* ROW("flag", some_visitor, render_something, "what it shows") */
// clang-format on
