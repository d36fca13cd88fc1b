/* One line of pasted text as words, with what copying, quoting and spreadsheets did to it undone. */
#pragma once

#include "formats/perf_stat/numeral.h"

#define PASTED_MAX_WORDS 1024

typedef struct {
    char *text;
    int gap; /* the spaces before it; a tab or a field separator counts as two */
    Numeral numeral;
} Word;

typedef struct {
    Word words[PASTED_MAX_WORDS];
    int count;
    bool comma_separated;
} Words;

/* In place: drops colour codes, byte order marks and HTML's escapes, and makes odd spaces and apostrophes plain. */
void pasted_clean(char *line);

/* Splits a cleaned line in place, at spaces and at the separators of CSV. Digits grouped by spaces make one word. */
void pasted_split(char *line, Words *words);
