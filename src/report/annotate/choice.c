#include "report/annotate/choice.h"

#include "base/ranking.h"
#include "sim/instruction_stats.h"
#include "symbols/function_roles.h"

#include <inttypes.h>

#define WORTH_A_MENTION 0.02 /* of all the samples */

enum { MOST_LISTED = 6 };

/* A sampled function, or all of a module's code that lies in no known one. */
typedef struct {
    CodeAddress start;
    CodeAddress sampled; /* one of its instructions */
    Symbol symbol;
    double placed, whole;
} Candidate;

typedef struct {
    const CodeTallies *tallies;
    GHashTable *by_start;
    GPtrArray *hottest;
} Candidates;

static double weight_of(const void *item) {
    const Candidate *candidate = item;
    return fmax(candidate->placed, candidate->whole);
}

static Candidate *candidate_for(GHashTable *by_start, const CodeTally *tally) {
    Symbol symbol = {0};
    if (tally->code.module) module_function(tally->code.module, tally->code.offset, &symbol);
    const CodeAddress start = {tally->code.module, symbol.start};
    Candidate *candidate = tally_for(by_start, &start, sizeof start, sizeof *candidate, G_MAXUINT, weight_of);
    candidate->symbol = symbol;
    candidate->sampled = tally->code;
    return candidate;
}

static double tally_weight(const CodeTally *tally) {
    return tally->blamed + tally->late;
}

static char *module_name(const Candidate *candidate) {
    return g_path_get_basename(candidate->start.module ? module_path(candidate->start.module) : "[unknown]");
}

/* In a form that picks it out, if given as FUNCTION. */
static void append_candidate(GString *text, const Candidate *candidate, bool by_address, double total) {
    g_autofree char *module = module_name(candidate);
    if (candidate->symbol.name) g_string_append_printf(text, "%s%s", candidate->symbol.name, by_address ? " at " : "");
    if (by_address || !candidate->symbol.name) g_string_append(text, module);
    if ((by_address || !candidate->symbol.name) && candidate->symbol.size)
        g_string_append_printf(text, "+0x%" PRIx64, candidate->symbol.start);
    g_string_append_printf(text, " (%.1f%%)", 100 * ratio(weight_of(candidate), total));
}

static char *list_candidates(const GPtrArray *candidates, bool by_address, double total) {
    GString *text = g_string_new(NULL);
    FOR_EACH (const Candidate, candidate, candidates) {
        if (candidate_index == MOST_LISTED) break;
        g_string_append(text, candidate_index ? ", " : "");
        append_candidate(text, candidate, by_address, total);
    }
    if (candidates->len > MOST_LISTED) g_string_append_printf(text, " and %u more", candidates->len - MOST_LISTED);
    return g_string_free(text, false);
}

static bool is_at(const Candidate *candidate, const char *wanted) {
    g_autofree char *module = module_name(candidate);
    guint64 offset;
    if (!g_str_has_prefix(wanted, module) || !g_str_has_prefix(wanted + strlen(module), "+0x")) return false;
    return g_ascii_string_to_unsigned(wanted + strlen(module) + strlen("+0x"), 16, 0, G_MAXUINT64, &offset, NULL) &&
           offset - candidate->symbol.start < candidate->symbol.size;
}

static bool is_called(const Candidate *candidate, const char *wanted) {
    return g_strcmp0(candidate->symbol.name, wanted) == 0;
}

static bool ends_in(const Candidate *candidate, const char *wanted) {
    return function_is_named(candidate->symbol.name, wanted);
}

/* The compiler's copies, such as parse.part.0, and the C library's, such as __memmove_avx_unaligned. */
static bool is_copy_of(const Candidate *candidate, const char *wanted) {
    const char *name = candidate->symbol.name ?: "";
    const bool of_library = candidate->start.module && module_is_runtime(candidate->start.module);
    if (of_library) name += strspn(name, "_");
    return g_str_has_prefix(name, wanted) && name[strlen(wanted)] == (of_library ? '_' : '.');
}

static GPtrArray *named_candidates(const Candidates *all, const char *wanted) {
    static bool (*const tests[])(const Candidate *, const char *) = {is_at, is_called, ends_in, is_copy_of};
    GPtrArray *found = g_ptr_array_new();
    for (size_t test = 0; test < G_N_ELEMENTS(tests) && !found->len; test++)
        FOR_EACH (Candidate, candidate, all->hottest)
            if (tests[test](candidate, wanted)) g_ptr_array_add(found, candidate);
    return found;
}

/* The function in which most of the samples of an inlined one fell, or NULL. */
static const Candidate *host_of(const Candidates *all, const char *wanted) {
    g_autoptr(GHashTable) hosts = g_hash_table_new_full(code_hash, code_equal, g_free, NULL);
    FOR_EACH_VALUE (const CodeTally, tally, all->tallies->tallies)
        if (tally->code.module && !module_is_kernel(tally->code.module) && is_inlined_from(tally->code, wanted))
            candidate_for(hosts, tally)->placed += tally_weight(tally) ?: tally->site ? tally->site->held_s : 0;
    g_autoptr(GPtrArray) hottest = heaviest_values(hosts, weight_of, 1);
    return hottest->len ? g_hash_table_lookup(all->by_start, hottest->pdata[0]) : NULL;
}

static bool is_in_no_file(const Candidate *candidate) {
    const Module *module = candidate->start.module;
    return !module || module_is_kernel(module) || module_is_generated(module) || module_is_source(module);
}

/* Why the function may be among the samples all the same. */
static char *blind_instruction(const Candidates *all) {
    FOR_EACH (const Candidate, candidate, all->hottest) {
        Module *module = candidate->start.module;
        if (weight_of(candidate) < WORTH_A_MENTION * all->tallies->total) break;
        if (is_in_no_file(candidate) || candidate->symbol.name) continue;
        if (module_problem(module))
            return g_strdup_printf("%s %s, so its code has no names; ", module_path(module), module_problem(module));
        if (!module_is_runtime(module)) return g_strdup_printf("%s is stripped; ", module_path(module));
    }
    return g_strdup("");
}

static const Candidate *find_named(const Candidates *all, const char *wanted, GPtrArray *warnings, GError **error) {
    g_autoptr(GPtrArray) found = named_candidates(all, wanted);
    if (found->len == 1) return found->pdata[0];
    const Candidate *host = found->len ? NULL : host_of(all, wanted);
    if (host) {
        texts_add(warnings, "%s was inlined. This is the function that holds most of its samples.", wanted);
        return host;
    }
    g_autofree char *list = list_candidates(found->len ? found : all->hottest, found->len, all->tallies->total);
    g_autofree char *excuse = blind_instruction(all);
    if (found->len)
        fail(error, "%s names %u sampled functions; give the address of one: %s", wanted, found->len, list);
    else
        fail(error, "no sample is in a function named %s; %sthe hottest are %s", wanted, excuse, list);
    return NULL;
}

static const Candidate *find_hottest(const Candidates *all, GPtrArray *warnings) {
    const Candidate *first = all->hottest->pdata[0];
    FOR_EACH (const Candidate, candidate, all->hottest) {
        if (is_in_no_file(candidate)) continue;
        g_autoptr(GString) text = g_string_new(NULL);
        append_candidate(text, first, false, all->tallies->total);
        if (candidate != first)
            texts_add(warnings,
                      "%s is hotter, but it is the kernel's, interpreted or generated code, which is in no file.",
                      text->str);
        return candidate;
    }
    return first;
}

static ControlFlowGraph *read_candidate(const Candidate *candidate, double total, GError **error) {
    ControlFlowGraph *cfg = cfg_read(candidate->sampled, error);
    g_autoptr(GString) text = g_string_new(NULL);
    append_candidate(text, candidate, false, total);
    if (!cfg) g_prefix_error(error, "cannot list %s: ", text->str);
    return cfg;
}

ControlFlowGraph *choose_function(const CodeTallies *tallies, const char *wanted, GPtrArray *warnings, GError **error) {
    g_autoptr(GHashTable) by_start = g_hash_table_new_full(code_hash, code_equal, g_free, NULL);
    FOR_EACH_VALUE (const CodeTally, tally, tallies->tallies) {
        Candidate *candidate = candidate_for(by_start, tally);
        candidate->placed += tally_weight(tally);
        candidate->whole += tally->whole_function;
    }
    g_autoptr(GPtrArray) hottest = heaviest_values(by_start, weight_of, G_MAXUINT);
    if (!hottest->len) {
        fail(error, "it holds no samples of code");
        return NULL;
    }
    const Candidates all = {tallies, by_start, hottest};
    const Candidate *chosen = wanted ? find_named(&all, wanted, warnings, error) : find_hottest(&all, warnings);
    return chosen ? read_candidate(chosen, tallies->total, error) : NULL;
}
