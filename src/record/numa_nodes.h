#pragma once

#include "base/base.h"

/* This machine's nodes, as PerfNodes for a recording's header. A kernel without NUMA has one. The caller frees them. */
GPtrArray *numa_nodes_read(void);
