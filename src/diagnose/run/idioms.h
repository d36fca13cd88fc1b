/* Library calls that give a cause away: the sections of data/idioms.ini. */
#pragma once

#include "diagnose/run/context.h"

/* The first of the cause's idioms that takes much of the path's time, and that time; or NULL. */
const char *idiom_of(const HotPath *path, const char *cause, double *seconds);

/* NULL for a key that it lacks. */
const char *idiom_text(const char *idiom, const char *key);

/* Claims each path that has one of the rule's idioms, unless `judge` says otherwise. That may be NULL, and may lower
 * the confidence. */
typedef bool (*IdiomJudge)(const Diagnosis *diagnosis, const HotPath *path, const char *idiom, Confidence *confidence);
void attribute_idioms(Diagnosis *diagnosis, const Rule *rule, IdiomJudge judge);

/* Says what the attribution's idiom does, and gives its advice in the language of the line. */
void explain_idiom(const Diagnosis *diagnosis, const Attribution *largest, Finding *finding);
