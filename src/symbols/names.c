#include "symbols/names.h"

#include "base/base.h"

#include <libiberty/demangle.h>
#include <string.h>

enum { MAX_NAME_BYTES = 96 };

/* Compilers name the copies and pieces of a function f.cold, f.isra.0 and so on. Go's names have dots of their own. */
static void cut_clone_suffixes(char *name) {
    static const char *const numbered[] = {"constprop", "isra",    "part",        "lto_priv", "llvm",
                                           "__uniq",    "_omp_fn", "specialized", NULL};
    bool after_number = false;
    for (char *dot; (dot = strrchr(name, '.')) && dot != name; *dot = '\0') {
        const char *suffix = dot + 1;
        const bool is_number = *suffix && !suffix[strspn(suffix, "0123456789")];
        const bool is_clone = strcmp(suffix, "cold") == 0 || strcmp(suffix, "localalias") == 0 ||
                              (after_number && g_strv_contains(numbered, suffix));
        if (!is_number && !is_clone) return;
        after_number = is_number;
    }
}

static bool is_word_character(char character) {
    return g_ascii_isalnum(character) || character == '_';
}

/* The length of an operator's name at `at`, whose brackets pair with nothing; 0 when there is none. */
static size_t operator_length(const char *name, const char *at) {
    static const char *const signs[] = {"()", "<=>", "<<=", ">>=", "<<", ">>", "<=", ">=", "->", "<", ">"};
    if (*at != 'o' || !g_str_has_prefix(at, "operator") || (at > name && is_word_character(at[-1]))) return 0;
    for (size_t i = 0; i < G_N_ELEMENTS(signs); i++)
        if (g_str_has_prefix(at + strlen("operator"), signs[i])) return strlen("operator") + strlen(signs[i]);
    return 0;
}

/* Inside parentheses, < and > may be comparisons. */
static const char *after_brackets(const char *open) {
    int angles = 0, parentheses = 0;
    const char *at = open;
    do {
        const size_t skipped = g_str_has_prefix(at, "->") ? 2 : operator_length(open, at);
        parentheses += (*at == '(') - (*at == ')');
        if (!parentheses) angles += (*at == '<') - (*at == '>');
        at += skipped ?: 1;
    } while (*at && (angles > 0 || parentheses > 0));
    return at;
}

/* Rust also uses angle brackets to say whose method it is: <Type as Trait>::f and slice::<impl [T]>::f. */
static bool opens_arguments(const char *name, const char *at) {
    if (*at != '<' || at == name || g_str_has_prefix(at, "<impl ")) return false;
    return !strchr("<&[(", at[-1]) || g_str_has_prefix(name, "operator") || strstr(name, "::operator");
}

static size_t noise_length(const char *at) {
    static const char *const noise[] = {"(anonymous namespace)::", "__cxx11::", "__1::", "[abi:cxx11]"};
    for (size_t i = 0; i < G_N_ELEMENTS(noise); i++)
        if (*at == *noise[i] && g_str_has_prefix(at, noise[i])) return strlen(noise[i]);
    return 0;
}

/* The length of the modules before a Rust trait's name, in <Type as core::ops::Drop>. */
static size_t trait_path_length(const char *name, const char *at) {
    if (at - name < 4 || memcmp(at - 4, " as ", 4) != 0) return 0;
    const char *trait = at;
    for (const char *next = at; is_word_character(*next) || (*next == ':' && next[1] != '<'); next++)
        if (*next == ':' && is_word_character(next[1])) trait = next + 1;
    return trait - at;
}

/* The start says whose function it is, and the end what it does. */
static const char *fitted(const char *name) {
    if (strlen(name) <= MAX_NAME_BYTES) return g_intern_string(name);
    const char *head_end = g_utf8_find_prev_char(name, name + MAX_NAME_BYTES / 2 - 2) ?: name;
    const char *tail = g_utf8_find_next_char(name + strlen(name) - MAX_NAME_BYTES / 2 - 1, NULL);
    g_autofree char *cut = g_strdup_printf("%.*s...%s", (int)(head_end - name), name, tail);
    return g_intern_string(cut);
}

const char *shortened_name(const char *name) {
    g_autoptr(GString) text = g_string_new(NULL);
    for (const char *at = name; *at;) {
        const size_t dropped = noise_length(at) ?: trait_path_length(name, at);
        if (dropped) {
            at += dropped;
        } else if (opens_arguments(name, at)) {
            g_string_append(text, "<...>");
            at = after_brackets(at);
        } else if (*at == '(' && at > name && (is_word_character(at[-1]) || strchr(">)]", at[-1]))) {
            at = after_brackets(at); /* the parameters of a lambda, or of the function around it */
            if (g_str_has_prefix(at, " const::")) at += strlen(" const");
        } else {
            const size_t length = operator_length(name, at) ?: 1;
            g_string_append_len(text, at, length);
            at += length;
        }
    }
    return fitted(text->str);
}

bool name_is_mangled(const char *symbol) {
    return g_str_has_prefix(symbol, "_Z") || g_str_has_prefix(symbol, "_R");
}

static char *bare_name(const char *symbol) {
    if (g_str_has_prefix(symbol, "__GI_")) symbol += strlen("__GI_"); /* glibc's alias for calls from within */
    return g_strndup(symbol, strcspn(symbol, "@"));
}

const char *precise_name(const char *symbol) {
    g_autofree char *bare = bare_name(symbol);
    g_autofree char *demangled = cplus_demangle(bare, DMGL_AUTO | DMGL_PARAMS | DMGL_ANSI | DMGL_RET_DROP);
    return g_intern_string(demangled ?: bare);
}

const char *readable_name(const char *symbol) {
    g_autofree char *bare = bare_name(symbol);
    cut_clone_suffixes(bare);
    g_autofree char *demangled = cplus_demangle(bare, DMGL_AUTO);
    return demangled ? shortened_name(demangled) : g_intern_string(bare);
}

const char *public_name(const char *name) {
    if (strstr(name, "<...>")) {
        g_autoptr(GString) plain = g_string_new(name);
        g_string_replace(plain, "<...>", "", 0);
        return g_intern_string(plain->str);
    }
    static const char *const prefixes[] = {"__GI___",   "__GI__IO_", "__GI_",    "__isoc99_",
                                           "__isoc23_", "__libc_",   "_IO_new_", "_IO_"};
    static const char *const variants[] = {"@plt", "_avx",   "_evex", "_sse",     "_ssse", "_erms",
                                           "_fma", "_asimd", "_sve",  "_generic", "_chk"};
    for (size_t i = 0; i < G_N_ELEMENTS(prefixes); i++)
        if (g_str_has_prefix(name, prefixes[i]) && name[strlen(prefixes[i])])
            return public_name(name + strlen(prefixes[i]));
    for (size_t i = 0; i < G_N_ELEMENTS(variants); i++) {
        const char *variant = strstr(name, variants[i]), *start = name + (i ? strspn(name, "_") : 0);
        if (!variant || variant <= start || (i && !g_str_has_prefix(name, "__"))) continue;
        g_autofree char *plain = g_strndup(start, variant - start);
        return g_intern_string(plain);
    }
    return g_intern_string(name);
}
