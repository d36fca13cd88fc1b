/* What the stride experiment's measuring and its reasoning share. */
#pragma once

#include "bench/lab/protocol.h"

enum { PACKETS = 512, FEW_PACKETS = 64, SHORTEST_STRIDE = 8, LONGEST_STRIDE = 4096 };

/* The conditions. Each control changes one thing about the copy. */
#define STRIDE_COPY "copy"
#define STRIDE_LOADS "loads only"
#define STRIDE_STORES "stores only"
#define STRIDE_SHIFTED                                                                                             \
    "shifted buffers"                 /* the same lines, sets and pages, but no load at a store's offset in a page \
                                       */
#define STRIDE_PADDED "padded stride" /* as many lines and pages, in all the sets; only above a line's length */
#define STRIDE_HUGE "huge pages"      /* the same lines and L1 sets; only where the kernel gives them */
#define STRIDE_FEWER "fewer packets"  /* the same loads and stores, on an eighth of the lines and pages */

/* Gives the condition the figures "lines", "sets" of L1d and "pages" that two page-aligned buffers of packets use. */
void stride_add_footprint(Condition *condition, const Machine *machine, int64_t stride, int64_t packets,
                          int64_t page_bytes);

/* For each step up in cost, the control that removes it and what that shows. */
GString *stride_explain(const Experiment *experiment, const Machine *machine);
