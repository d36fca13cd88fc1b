/* The user who ran cpuwhy through sudo, doas or pkexec. Tuning needs root; the program does not. */
#pragma once

#include "base/base.h"

typedef struct Invoker Invoker;

/* Sets *invoker to NULL when there is nobody else to become. */
bool invoker_find(Invoker **invoker, GError **error);

void invoker_destroy(Invoker *invoker);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Invoker, invoker_destroy)

/* A ChildSetup for an Invoker: takes on the user's ids, groups, name and home. Does nothing for NULL. */
int invoker_become(void *context);
