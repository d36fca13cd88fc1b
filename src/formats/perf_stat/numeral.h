/* Numbers as any locale prints them. "1,234" has two readings, and the text around it decides between them, so both are
 * kept until all of it has been seen. */
#pragma once

#include "base/base.h"

typedef enum { MARK_POINT, MARK_COMMA, MARK_KINDS } DecimalMark;

typedef struct {
    double with[MARK_KINDS]; /* the value under each decimal mark; NAN where that mark does not fit */
} Numeral;

/* Digits may be grouped in threes, or in the Indian way, by an apostrophe or by the other mark. A '%' may follow. */
Numeral numeral_read(const char *text);

/* One that has been read already. */
Numeral numeral_of(double value);

bool numeral_is_valid(Numeral numeral);
bool numeral_is_ambiguous(Numeral numeral);

/* Its value under `mark`, or under the other where that is the only one to fit. */
double numeral_value(Numeral numeral, DecimalMark mark);

/* Its value where digits are never grouped, as in times and percentages. */
double numeral_ungrouped(Numeral numeral);

/* Its value where only a whole number makes sense, or NAN. */
double numeral_whole(Numeral numeral);
