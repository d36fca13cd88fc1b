/* Allocators and locks are known by the names of their interfaces. */
#include "symbols/function_roles.h"

#include "model/profile.h"

#include <string.h>

enum { MOST_KNOWN_ROLES = 200000 };

struct RoleCache {
    const char *focus;
    GHashTable *roles; /* by CodeAddress */
};

static const struct {
    unsigned role;
    const char *patterns;
} interfaces[] = {
    {ROLE_ALLOCATOR, "malloc calloc realloc reallocarray free cfree memalign aligned_alloc posix_memalign _int_malloc "
                     "_int_free __libc_malloc __libc_free malloc@plt free@plt operator?new* operator?delete* "
                     "*__rust_alloc* *__rust_dealloc *__rust_realloc *__rdl_*alloc* je_malloc je_free mallocx sdallocx "
                     "tc_malloc tc_free tc_new tc_delete* mi_malloc mi_free runtime.mallocgc"},
    {ROLE_LOCK, "pthread_mutex_*lock pthread_rwlock_*lock pthread_spin_*lock mtx_*lock __lll_lock_* "
                "__pthread_mutex_*lock* *::lock_contended *RwLock::*_contended *Mutex::wake *::lock_slow "
                "absl::Mutex::* GOMP_critical_* GOMP_atomic_* omp_set_lock g_mutex_*lock* sync.(*Mutex).*"},
    {ROLE_JOIN, "pthread_join pthread_*join_* __pthread_clockjoin_ex thrd_join"},
};

static bool matches_any(const char *patterns, const char *name) {
    static GHashTable *compiled; /* by `patterns` */
    if (!compiled) compiled = g_hash_table_new(NULL, NULL);
    GPtrArray *specs = g_hash_table_lookup(compiled, patterns);
    if (!specs) {
        g_auto(GStrv) words = g_strsplit(patterns, " ", -1);
        g_hash_table_insert(compiled, (void *)patterns, specs = g_ptr_array_new());
        for (char **word = words; *word; word++) g_ptr_array_add(specs, g_pattern_spec_new(*word));
    }
    if (!g_utf8_validate(name, -1, NULL)) return false; /* a pattern with a suffix reverses it by characters */
    FOR_EACH (GPatternSpec, spec, specs)
        if (g_pattern_spec_match_string(spec, name)) return true;
    return false;
}

bool function_is_named(const char *function, const char *wanted) {
    const size_t length = strlen(wanted);
    for (const char *at = function; at && (at = strstr(at, wanted)); at++)
        if ((at == function || at[-1] == ':' || at[-1] == '.') && (!at[length] || g_str_equal(at + length, "<...>")))
            return true;
    return false;
}

bool is_inlined_from(CodeAddress code, const char *wanted) {
    if (module_is_runtime(code.module) || module_is_generated(code.module)) return false;
    const GArray *frames = module_frames(code.module, code.offset);
    for (guint i = 0; i < frames->len; i++)
        if (function_is_named(g_array_index(frames, SourceFrame, i).function, wanted)) return true;
    return false;
}

unsigned roles_of_code(CodeAddress code, const char *focus) {
    Symbol function = {0};
    if (focus || !module_is_generated(code.module)) module_function(code.module, code.offset, &function);
    unsigned roles =
        focus && (function_is_named(function.name, focus) || is_inlined_from(code, focus)) ? ROLE_FOCUS : 0;
    for (size_t i = 0; function.name && i < G_N_ELEMENTS(interfaces); i++)
        if (matches_any(interfaces[i].patterns, function.name)) roles |= interfaces[i].role;
    const char *path = module_path(code.module);
    return roles | (g_str_equal(path, ROLE_MODULE) ? ROLE_RUNTIME : 0) |
           (matches_any("libgomp* libomp.* libomp5* libiomp5*", basename(path)) ? ROLE_OPENMP : 0);
}

RoleCache *role_cache_create(const char *focus) {
    const RoleCache cache = {focus, g_hash_table_new_full(code_hash, code_equal, g_free, NULL)};
    return g_memdup2(&cache, sizeof cache);
}

void role_cache_destroy(RoleCache *cache) {
    g_hash_table_unref(cache->roles);
    g_free(cache);
}

unsigned role_cache_find(RoleCache *cache, CodeAddress code) {
    unsigned roles = GPOINTER_TO_UINT(g_hash_table_lookup(cache->roles, &code));
    if (!roles && code.module) {
        roles = roles_of_code(code, cache->focus) | ROLE_KNOWN;
        if (g_hash_table_size(cache->roles) >= MOST_KNOWN_ROLES) g_hash_table_remove_all(cache->roles);
        g_hash_table_insert(cache->roles, g_memdup2(&code, sizeof code), GUINT_TO_POINTER(roles));
    }
    return roles & ~ROLE_KNOWN;
}
