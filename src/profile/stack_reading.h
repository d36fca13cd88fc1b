/* A stack as its user would read it: their own line, and what that calls. */
#pragma once

#include "profile/aggregator.h"

typedef struct {
    CodeAddress owner;  /* see stack_owner; it has no module if the stack has no frame */
    const char *key;    /* the same for owners on one line or, without lines, in one function; interned */
    bool users_own;     /* the owner is a line of the user's */
    CodeAddress caller; /* the next such line outwards, or no module */
    const SourceFrame *caller_frame;
    const char *role;   /* the frame of the runtime's own work that the stack is of, or NULL */
    GPtrArray *callees; /* the interned names inside the owner, outermost first */
    GPtrArray *through; /* and those between it and the caller */
} StackReading;

typedef struct StackReader StackReader;

StackReader *stack_reader_create(void);
void stack_reader_destroy(StackReader *reader);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(StackReader, stack_reader_destroy)

/* It lasts until the next call. */
const StackReading *stack_read(StackReader *reader, const Stack *stack);
