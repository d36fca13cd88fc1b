#pragma once

#include "symbols/symbols.h"

/* What the functions on a stack say that it is doing. */
enum {
    ROLE_ALLOCATOR = 1,
    ROLE_LOCK = 2,
    ROLE_JOIN = 4,
    ROLE_FOCUS = 8,
    ROLE_RUNTIME = 16, /* the frame of a runtime's own work */
    ROLE_OPENMP = 32,
    ROLE_BARRIER = 64, /* of a whole stack: it ends in OpenMP's library, and not for a lock */
    ROLE_KNOWN = 128,
};

/* The ROLE_ bits that the function at this address has. `focus` may be NULL. */
unsigned roles_of_code(CodeAddress code, const char *focus);

/* The same, worked out once for each address. */
typedef struct RoleCache RoleCache;

RoleCache *role_cache_create(const char *focus);
void role_cache_destroy(RoleCache *cache);
unsigned role_cache_find(RoleCache *cache, CodeAddress code);

/* "parse" is also json::parse, and json::parse<...>. `function` may be NULL. */
bool function_is_named(const char *function, const char *wanted);

/* Whether the user's code at this address is from a function of that name, inlined or not. */
bool is_inlined_from(CodeAddress code, const char *wanted);
