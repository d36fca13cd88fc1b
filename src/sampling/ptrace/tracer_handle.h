/* cpuwhy's hold on the tracer: see sampling/ptrace/tracer.h. */
#pragma once

#include <sys/types.h>

typedef struct {
    pid_t pid; /* 0 until it has been started */
    int line;  /* a socket that carries one request or report in each packet */
} Tracer;
