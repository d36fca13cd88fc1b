/* The names that pasted text gives to figures; data/metrics/phrases.ini lists them. */
#pragma once

#include "formats/perf_stat/pasted_words.h"

enum { NAME_BYTES = 64 };

typedef enum {
    PHRASE_FIGURE,
    PHRASE_SHARE,
    PHRASE_LABELLED_SHARE,
    PHRASE_EVENT,
    PHRASE_TIME,
    PHRASE_TIME_WITH_UNIT,
    PHRASE_KINDS,
} PhraseKind;

/* The metric, event or time of that kind that the text names; or NULL. */
const char *phrase_meaning(PhraseKind kind, const char *text);

/* The same for the longest phrase that the words start with. Sets `taken` to the number of its words. */
const char *phrase_at(PhraseKind kind, const Word *words, int count, int *taken);

/* The top-down node that the words spell, in lower case and without perf's "tma_" or the path that toplev puts before
 * it. Returns how many words it took, or 0. */
int topdown_name(const Word *words, int count, char name[static NAME_BYTES]);
