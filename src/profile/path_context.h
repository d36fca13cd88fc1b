/* What surrounds the hot paths: the loops that they are in, and whether their work grows. */
#pragma once

#include "model/hot_path.h"
#include "profile/aggregator.h"

enum { PATHS_WITH_GROWTH = 6 };

/* `stack` is the path's heaviest. Only a notable path is searched for constant work. */
void describe_loops(HotPath *path, const Stack *stack, bool is_notable);

/* After that, for all the paths. `owners` gives the HotPath of each Stack that has one. */
void describe_growth(const GPtrArray *paths, const SampleLog *log, GHashTable *owners);
