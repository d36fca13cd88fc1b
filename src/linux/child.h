/* Starts the measured program as the shell would have: with the same descriptors, terminal, environment, affinity,
 * limits and signals. It is held before its exec, so that events can be attached to it first. */
#pragma once

#include "linux/tasks.h"
#include "model/run.h"

#include <sys/resource.h>
#include <sys/types.h>

typedef struct {
    pid_t pid;
    const char *name;
    int gate;            /* a socket: a byte lets the child go, and an errno comes back if the exec fails */
    double started_s;    /* on the monotonic clock, at its release */
    double elapsed_s;    /* this and the rest are set once it has ended */
    int status;          /* as from wait(2) */
    struct rusage usage; /* of it and the descendants that it waited for */
    Transfers transfers; /* likewise; NAN if the kernel does not count them */
    pid_t keeper;        /* its parent, if that is not cpuwhy; else 0 */
    int news;            /* a socket on which the keeper tells of its stops and its end */
} Child;

/* Runs in the child just before the exec; returns 0 or an errno. */
typedef int (*ChildSetup)(void *context);

/* Forks. From now until it ends, signals meant for the program no longer end cpuwhy (see linux/signal_forwarding.h).
 * `setup` may be NULL. */
bool child_prepare(Child *child, char *const *words, ChildSetup setup, void *context, GError **error);

/* Runs in a process between cpuwhy and the program, with every signal blocked, and never returns. It must pass what
 * wait4 says of the program's stops and end to child_tell. */
typedef void (*ChildKeeper)(pid_t program, int news, void *context);

typedef struct {
    char *const *words;
    ChildSetup setup;
    void *setup_context;
    ChildKeeper keeper;
    void *keeper_context;
} KeptLaunch;

bool child_prepare_kept(Child *child, const KeptLaunch *launch, GError **error);
void child_tell(int news, int status, const struct rusage *usage);

/* Lets it exec. If that fails the child is gone, the message is the shell's, and `status` says exit 127 or 126. */
bool child_release(Child *child, GError **error);

/* Ends a child that was never released. */
void child_abandon(Child *child);

/* Waits for it to end, for at most `timeout_s` (which may be 0 or INFINITY), and says whether it has. */
bool child_wait(Child *child, double timeout_s);

/* Notes its status and its elapsed and CPU time. */
void child_account(const Child *child, Run *run);

/* The exit code that passes on a status of wait(2). If a signal ended the program, this ends cpuwhy by the same one, so
 * that a calling shell reacts as it would have. */
int child_pass_on(int status);
