/* A Run as one HTML page that needs no network. */
#pragma once

#include "model/run.h"
#include "render/terminal.h"

/* The page holds all that `render` prints under -v, with the Run's pictures. The caller frees it. */
char *html_page(const Run *run, void (*render)(const Terminal *terminal, const Run *run));
