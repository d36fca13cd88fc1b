/* Diagnosis of a Run that was read from a file, which holds some things that its evidence cannot give again. */
#pragma once

#include "model/run.h"

/* As diagnose, but it keeps what --try measured. */
void diagnose_saved(Run *run);

/* For a Run with a `report` section. It keeps what was said about the recording. */
void diagnose_recording(Run *run);
