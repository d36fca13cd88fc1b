#include "runtimes/v8/natives.h"

#include "runtimes/v8/builtin_table.h"
#include "symbols/source_code.h"

enum { MOST_ADDRESSES = 1 << 17 };

/* Ranges that overlap are equal. */
static int by_place(const void *a, const void *b, void *unused G_GNUC_UNUSED) {
    const V8Native *one = a, *other = b;
    if (one->module != other->module) return (uintptr_t)one->module < (uintptr_t)other->module ? -1 : 1;
    return (one->range.start >= other->range.end) - (one->range.end <= other->range.start);
}

static guint address_hash(const void *native) {
    return (guint)((const V8Native *)native)->range.start;
}

static gboolean address_equal(const void *a, const void *b) {
    return by_place(a, b, NULL) == 0;
}

V8Natives v8_natives_init(Module *engine) {
    return (V8Natives){engine, v8_builtin_table_read(module_file(engine)),
                       g_tree_new_full(by_place, NULL, g_free, NULL),
                       g_hash_table_new_full(address_hash, address_equal, g_free, NULL)};
}

void v8_natives_deinit(V8Natives *natives) {
    g_hash_table_unref(natives->addresses);
    g_tree_unref(natives->functions);
    g_array_unref(natives->builtins);
}

void v8_natives_trim(V8Natives *natives) {
    if (g_hash_table_size(natives->addresses) > MOST_ADDRESSES) g_hash_table_remove_all(natives->addresses);
}

uint64_t v8_label(Modules *modules, const char *name) {
    return name ? modules_add_source(modules, V8_LANGUAGE, &(SourceFrame){name}) : 0;
}

static V8Native named(Modules *modules, Module *module, Range range, const char *name) {
    return (V8Native){module,
                      range,
                      v8_native_kind(name),
                      v8_native_signs(name),
                      true,
                      .javascript_name = v8_label(modules, v8_javascript_name(name))};
}

/* Where nothing names them, the builtins are the code that no unwind table describes. */
static V8Native identify(V8Natives *natives, Modules *modules, CodeAddress code) {
    const bool is_engine = code.module == natives->engine;
    const V8Builtin *builtin = is_engine ? ranges_find(natives->builtins, code.offset) : NULL;
    if (builtin) {
        V8Native native = named(modules, code.module, builtin->range, builtin->name);
        native.own_name = v8_label(modules, builtin->name);
        return native;
    }
    Symbol function;
    if (!module_function(code.module, code.offset, &function))
        return (V8Native){code.module, .kind = is_engine ? V8_BUILTIN : V8_COMPILED};
    const Range range = {function.start, function.start + function.size};
    return function.name ? named(modules, code.module, range, function.name) : (V8Native){code.module, range};
}

V8Native *v8_native_at(V8Natives *natives, Modules *modules, CodeAddress code) {
    const V8Native wanted = {code.module, {code.offset, code.offset + 1}};
    V8Native *native = g_hash_table_lookup(natives->addresses, &wanted);
    if (native) return native;
    const V8Native *known = g_tree_lookup(natives->functions, &wanted);
    const V8Native function = known ? *known : identify(natives, modules, code);
    if (!known && range_holds(&function.range, code.offset) && !g_tree_lookup(natives->functions, &function)) {
        V8Native *kept = g_memdup2(&function, sizeof function);
        g_tree_insert(natives->functions, kept, kept);
    }
    native = g_memdup2(&function, sizeof function);
    native->range = wanted.range;
    g_hash_table_add(natives->addresses, native);
    return native;
}
