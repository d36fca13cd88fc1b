/* Makes changes to the machine so that they can always be undone: every old value is on file before the first write.
 * The file is in /run, which a reboot clears along with the settings. */
#pragma once

#include "model/machine.h"

typedef struct Journal Journal;

/* Takes the lock, which ends with the process. Fails if another holds it. */
Journal *journal_open(GError **error);
void journal_close(Journal *journal);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Journal, journal_close)

/* Whether changes are on file that were never undone. */
bool journal_is_left_over(const Journal *journal);

/* The same with no tune running, as after a kill -9. Any user may ask. */
bool journal_is_abandoned(void);

/* Those changes, as a list of Change; empty when there are none. */
GPtrArray *journal_read(const Journal *journal, GError **error);

/* Makes the planned changes to files, and notes each one's fate. Fails, with nothing changed, only if the journal
 * cannot be written. */
bool journal_apply(const Journal *journal, GPtrArray *changes, GError **error);

/* Undoes them in reverse order, and adds a change for each thread that gets its CPUs back. If any is stuck, fails and
 * keeps the journal. */
bool journal_restore(const Journal *journal, GPtrArray *changes, GError **error);
