/* The process that stops threads for cpuwhy. It has a session of its own and blocks every signal, so whether cpuwhy is
 * stopped, killed or merely busy, each thread is let go at once and in good order. It ends when cpuwhy closes the line
 * to it, as soon as no transfer is being completed. */
#pragma once

#include "linux/child.h"
#include "linux/tasks.h"
#include "sampling/ptrace/tracer_handle.h"
#include "sampling/sample.h"

#define LONGEST_HOLD_S 0.002

typedef struct {
    pid_t pid, tid;
    uint64_t layout; /* of the program that was found safe to stop */
    size_t stack_bytes;
    bool hold;    /* keep it stopped until a request with `release`, or for LONGEST_HOLD_S */
    bool release; /* only `tid` matters then */
} StopRequest;

typedef enum { STOP_TAKEN, STOP_MISSED, STOP_REFUSED } StopOutcome;

/* One for each request to stop, unless the line is full. It is sent only as far as the stack is filled. */
typedef struct {
    pid_t tid;
    StopOutcome outcome; /* the rest is set only for one that is taken */
    bool held;
    double seized_s, time_s;
    double queued_s; /* that the thread waited for a CPU on its way to the stop */
    TaskStatus status;
    TaskSchedule schedule;
    Registers registers;
    ThreadExtras extras;
    size_t stack_bytes;
    uint8_t stack[MOST_STACK_BYTES];
} StopReport;

bool tracer_start(Tracer *tracer, GError **error);

/* It then also stays for as long as both cpuwhy and the program do. */
bool tracer_start_as_parent(Tracer *tracer, Child *child, char *const *words, ChildSetup setup, void *context,
                            GError **error);

/* Waits for one stop, and returns whether it was taken. The report comes by a socket of its own, so any thread may ask.
 */
bool tracer_ask(const Tracer *tracer, const StopRequest *request, StopReport *report, int patience_ms);
void tracer_release(const Tracer *tracer, pid_t tid);

void tracer_stop(Tracer *tracer);
