/* The made-up memory of a bash 5.2. At line 30 of run.sh it has called build, of lib.sh, whose line 7 has an eval that
 * is at its own line 2. The command that it last started is a group that begins on line 9. */
#pragma once

#include "runtimes/bash/shell.h"

enum { BASH_IMAGE_START = 0x500000, BASH_IMAGE_BYTES = 4096 };

typedef struct {
    uint8_t bytes[BASH_IMAGE_BYTES];
    size_t used;
    uint64_t innermost_function; /* its element of FUNCNAME */
    BashBinary binary;
    RuntimeProcess process;
    Shell shell;
} BashImage;

/* The caller frees it. */
BashImage *bash_image_create(void);
