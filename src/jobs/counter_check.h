/* `check --counters`. */
#pragma once

#include "model/run.h"

/* The option by which cpuwhy runs one of its known loops, so that the main job can watch it. */
#define KNOWN_LOOP_OPTION "known-loop"

Run *counter_check_job(GError **error);
