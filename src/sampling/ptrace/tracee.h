/* A thread from the moment that it is seized until it is let go, with whatever the stop did to it undone. */
#pragma once

#include "arch/thread.h"

typedef enum {
    TRACEE_AWAITED,    /* asked to stop; one that waits for a CPU stops only once it gets one */
    TRACEE_STOPPED,    /* by that request, and ready to be read */
    TRACEE_ENTERING,   /* on its way into a call that completes a transfer */
    TRACEE_CONTINUING, /* in that call */
    TRACEE_IN_EXEC,    /* on its way out of an exec */
    TRACEE_GONE,       /* let go, or dead */
} TraceeState;

typedef struct {
    pid_t tid;
    TraceeState state;
    Registers registers; /* this and the next are as at the stop */
    ThreadExtras extras;
    uint64_t done;   /* of a transfer */
    SystemCall rest; /* that is completing it */
} Tracee;

/* Seizes it and asks it to stop. SIGCHLD must be blocked. Fails with errno, which is EINTR if another tracee needs
 * attention first. */
bool tracee_seize(Tracee *tracee, pid_t tid);

/* Takes a status of wait(2). */
void tracee_follow(Tracee *tracee, int status);

/* For one that is TRACEE_STOPPED. It may go on being traced, to complete a transfer. */
void tracee_resume(Tracee *tracee);
