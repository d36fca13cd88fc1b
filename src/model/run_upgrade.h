#pragma once

#include "model/run.h"

/* Fills in the fields that cpuwhy 0.1 did not save, from the words in which it said the same. Returns the Run. */
Run *run_upgrade(Run *run, json_t *document);
