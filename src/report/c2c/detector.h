/* Finds contention with no help from the hardware. A line is contended when threads that run at the same time both keep
 * using it, one of them writing, and are caught on it together about as often as chance would have it. Threads that
 * take long turns with their data are not. */
#pragma once

#include "report/c2c/lines.h"

typedef struct ContentionDetector ContentionDetector;

ContentionDetector *detector_create(CacheLines *table);
void detector_destroy(ContentionDetector *detector);

/* Notes that the sample's thread runs, and says whether another has just been sampled too. If not, it has no rival. */
bool detector_note_thread(ContentionDetector *detector, const RecordedSample *sample);

void detector_note_accesses(ContentionDetector *detector, const RecordedSample *sample, const SeenAccess *seen,
                            int count);

/* Clears the contended samples of each line whose evidence falls short, and returns how many samples were taken while
 * another thread ran. */
int64_t detector_judge(ContentionDetector *detector);
