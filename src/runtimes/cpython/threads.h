/* Finds the interpreter's state for a thread, and what it says of the GIL and the collector. */
#pragma once

#include "runtimes/cpython/objects.h"

enum { GIL_BYTES = 208 }; /* with its mutexes and condition variables */

typedef struct {
    uint64_t address;       /* of its PyThreadState */
    uint64_t frame, cframe; /* the innermost; either may be 0 */
    uint64_t gil;           /* 0 if unknown */
    InterpreterLock lock;   /* held, released or unknown */
    bool collecting;
} PythonThread;

typedef struct PythonThreads PythonThreads;

PythonThreads *python_threads_create(const PythonProcess *python);
void python_threads_destroy(PythonThreads *threads);

/* Fails for a thread that the interpreter does not know. */
bool python_thread_read(PythonThreads *threads, pid_t tid, PythonThread *thread);

/* Has the next read search for the thread's state again. */
void python_thread_forget(PythonThreads *threads, pid_t tid);
