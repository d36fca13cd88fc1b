/* cpuwhy top: one diagnosis after another, of a process or of the busiest that the user may trace. */
#pragma once

#include "jobs/run.h"

typedef struct Top Top;

/* A `pid` of 0 is for the busiest. */
Top *top_create(pid_t pid, const RunOptions *options);
void top_destroy(Top *top);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Top, top_destroy)

/* Watches for the options' duration. NULL with no error if nothing was busy, or the process has since ended. */
Run *top_next(Top *top, GError **error);

/* Whether the process has ended, or cpuwhy has been interrupted. */
bool top_is_over(const Top *top);
