/* What arch/kernels.h and the kernels' assembly agree on. */
#pragma once

#define MOST_LOADS 8
#define MOST_STORES 2
#define BURST_LINES 4 /* the unrolling */
#define PREFETCH_BYTES 512

/* Of the members of a Sweep. */
#define SWEEP_FROM 0
#define SWEEP_TO 64
#define SWEEP_ROWS 80
#define SWEEP_ROW_STEP 88
#define SWEEP_LINES 96
#define SWEEP_OFFSETS 104
#define SWEEP_DELAY 112
