/* While the program runs, cpuwhy stands where the program would have stood, so it gets the program's signals. Each must
 * reach the program exactly once, and none may cost the report. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <sys/types.h>

/* Remembers the signal state that cpuwhy inherited. Call it before forking the program. */
void signals_prepare(void);

/* In the forked child: puts that state back. */
void signals_restore_for_program(void);

/* Passes on the signals that were sent to cpuwhy alone. With a `program` of 0 they are only noted. */
void signals_forward(pid_t program);

/* Signals act on cpuwhy itself again. */
void signals_stop_forwarding(void);

/* Stops cpuwhy by the signal that stopped the program, so that the shell sees it, until either is continued. */
void signals_stop_like_program(int number);

/* Whether a signal that asks a program to end has come. */
bool signals_interrupted(void);

/* Sleeps until a child or tracee changes state, a signal comes, or the time is up. */
void signals_await_children(double timeout_s);

/* The same, or until one of these struct pollfd is ready. */
void signals_await(GArray *descriptors, double timeout_s);
