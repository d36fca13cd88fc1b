/* Finds contention with no help from the hardware. A line is contended when threads that run at the same time both keep
 * using it, one of them writing, and are caught on it together about as often as chance would have it. Threads that
 * take long turns with their data are not. */
#pragma once

#include "report/c2c/lines.h"

typedef struct Rivals Rivals;

Rivals *rivals_create(CacheLines *table);
void rivals_destroy(Rivals *rivals);

/* Notes that the sample's thread runs, and says whether another has just been sampled too. If not, it has no rival. */
bool rivals_note_thread(Rivals *rivals, const RecordedSample *sample);

void rivals_note_accesses(Rivals *rivals, const RecordedSample *sample, const SeenAccess *seen, int count);

/* Clears the contended samples of each line whose evidence falls short, and returns how many samples were taken while
 * another thread ran. */
int64_t rivals_judge(Rivals *rivals);
