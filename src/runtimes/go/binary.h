/* What is known of a Go binary: its runtime's layout, and what each of its functions means for a stack. */
#pragma once

#include "symbols/go_table.h"

/* Offsets in the runtime's g (a goroutine) and m (a thread). Those that have never moved are in goroutine.c. */
typedef struct {
    int minor; /* of the version */
    size_t g_link_register, g_status, g_run_count, g_function;
    size_t m_tid, m_goroutine;
} GoLayout;

typedef enum {
    CODE_GO = 1 << 0,
    CODE_STANDARD = 1 << 1,     /* of the standard library */
    CODE_OUTERMOST = 1 << 2,    /* nothing called it */
    CODE_SWITCHES = 1 << 3,     /* its caller may be on another stack */
    CODE_SAVES_CALLER = 1 << 4, /* whose place it has then stored in the goroutine */
    CODE_GROWS_STACK = 1 << 5,
    CODE_HANDLES_SIGNAL = 1 << 6,
    CODE_COLLECTOR = 1 << 7,
    CODE_SCHEDULER = 1 << 8,
    CODE_BACKGROUND = 1 << 9,   /* a goroutine that the runtime starts for itself */
    CODE_POLLS = 1 << 10,       /* where one thread waits for every timer and socket */
    CODE_AWAITS_PEER = 1 << 11, /* where a goroutine waits for another */
    CODE_ACCEPTS = 1 << 12,
    CODE_CALLS_C = 1 << 13,
    CODE_LEFT_GOROUTINE = 1 << 14, /* the thread has given up the goroutine that it came from */
} CodeKind;

typedef struct {
    Module *module;
    GoTable *table;
    const GoLayout *layout; /* NULL for an unknown version */
    Range bss;
    int g_register;        /* in Go code it points to the current g */
    size_t interrupted_pc; /* its offset from the signal trampoline's frame record; 0 if that is not known */
    GHashTable *kinds;     /* by offset */
} GoBinary;

GoBinary *go_binary_open(Module *module, char **problem);
void go_binary_close(GoBinary *binary);

/* A set of CodeKind; 0 outside the binary's Go code. */
unsigned go_code_kind(GoBinary *binary, CodeAddress code);
