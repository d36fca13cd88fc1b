#include "runtimes/cpython/native_frames.h"

#include "runtimes/cpython/builtins.h"
#include "symbols/source_code.h"

#include <string.h>

/* The interpreter or an extension. */
typedef struct {
    GHashTable *names;   /* by a function's start */
    GHashTable *sources; /* by offset: what modules_add_source gave, or 0 */
} Builtins;

struct NativeKinds {
    Module *interpreter;
    GHashTable *by_offset;
    GHashTable *loop_callers; /* the offsets from which the evaluation loop has been seen to be called */
    GHashTable *builtins;     /* by Module; NULL for any other library */
};

static void builtins_destroy(void *item) {
    Builtins *builtins = item;
    if (!builtins) return;
    g_hash_table_unref(builtins->names);
    g_hash_table_unref(builtins->sources);
    g_free(builtins);
}

NativeKinds *native_kinds_create(Module *interpreter) {
    const NativeKinds kinds = {interpreter, g_hash_table_new(NULL, NULL), g_hash_table_new(NULL, NULL),
                               g_hash_table_new_full(NULL, NULL, NULL, builtins_destroy)};
    return g_memdup2(&kinds, sizeof kinds);
}

void native_kinds_destroy(NativeKinds *kinds) {
    g_hash_table_unref(kinds->by_offset);
    g_hash_table_unref(kinds->loop_callers);
    g_hash_table_unref(kinds->builtins);
    g_free(kinds);
}

static NativeKind kind_of_name(const char *name) {
    static const char *const glue[] = {"PyEval_Eval",
                                       "PyEval_Vector",
                                       "PyObject_Vectorcall",
                                       "PyObject_Call",
                                       "PyObject_MakeTpCall",
                                       "PyObject_FastCall",
                                       "PyFunction_Vectorcall",
                                       "PyVectorcall_",
                                       "PyCFunction_",
                                       "PyMethodDef_RawFastCall",
                                       "Py_VectorCall",
                                       "Py_BuiltinCall",
                                       "PyCallMethodDescriptor",
                                       "Py_CallBuiltin",
                                       "cfunction_",
                                       "method_vectorcall",
                                       "function_code_fastcall",
                                       "call_function",
                                       "do_call_core",
                                       "TAIL_CALL_"};
    if (!name) return NATIVE_UNNAMED;
    name += strspn(name, "_");
    if (g_str_has_prefix(name, "PyEval_EvalFrameDefault")) return NATIVE_LOOP;
    for (size_t i = 0; i < G_N_ELEMENTS(glue); i++)
        if (g_str_has_prefix(name, glue[i])) return NATIVE_GLUE;
    return NATIVE_BUILTIN;
}

static NativeKind kind_at(NativeKinds *kinds, CodeAddress code) {
    if (!code.module || code.module != kinds->interpreter) return NATIVE_FOREIGN;
    NativeKind kind = GPOINTER_TO_INT(g_hash_table_lookup(kinds->by_offset, GSIZE_TO_POINTER(code.offset)));
    if (kind) return kind;
    Symbol function;
    module_function(code.module, code.offset, &function);
    kind = kind_of_name(function.name);
    g_hash_table_insert(kinds->by_offset, GSIZE_TO_POINTER(code.offset), GINT_TO_POINTER(kind));
    return kind;
}

/* The compiler moves the loop's rare paths to a function of their own, which in a stripped binary has no name. It is
 * known by its caller. */
static void recognise_cold_loop(NativeKinds *kinds, NativeFrame *callee, const NativeFrame *caller) {
    if (caller->kind == NATIVE_FOREIGN) return;
    void *site = GSIZE_TO_POINTER(caller->code.offset);
    if (callee->kind == NATIVE_LOOP) g_hash_table_add(kinds->loop_callers, site);
    if (callee->kind == NATIVE_UNNAMED && g_hash_table_contains(kinds->loop_callers, site)) callee->kind = NATIVE_LOOP;
}

static Builtins *builtins_of(NativeKinds *kinds, Module *module) {
    void *builtins = NULL;
    if (!module || g_hash_table_lookup_extended(kinds->builtins, module, NULL, &builtins)) return builtins;
    const char *name = basename(module_path(module));
    if (module == kinds->interpreter || strstr(name, ".cpython-") || strstr(name, ".abi3"))
        builtins = g_memdup2(&(Builtins){python_builtins_read(module_file(module)), g_hash_table_new(NULL, NULL)},
                             sizeof(Builtins));
    g_hash_table_insert(kinds->builtins, module, builtins);
    return builtins;
}

static uint64_t builtin_at(NativeKinds *kinds, Modules *modules, CodeAddress code) {
    const Builtins *builtins = builtins_of(kinds, code.module);
    void *source = NULL, *offset = GSIZE_TO_POINTER(code.offset);
    if (!builtins || g_hash_table_lookup_extended(builtins->sources, offset, NULL, &source)) return (uintptr_t)source;
    Symbol function;
    module_function(code.module, code.offset, &function);
    const char *name = g_hash_table_lookup(builtins->names, GSIZE_TO_POINTER(function.start));
    const uint64_t address = name ? modules_add_source(modules, "[python]", &(SourceFrame){name}) : 0;
    g_hash_table_insert(builtins->sources, offset, GSIZE_TO_POINTER(address));
    return address;
}

bool native_stack_add(NativeStack *stack, NativeKinds *kinds, Modules *modules, const Unwinder *unwinder) {
    NativeFrame *frame = &stack->frames[stack->count++];
    *frame = (NativeFrame){unwinder->address, registers_stack_pointer(&unwinder->frame), unwinder->code,
                           kind_at(kinds, unwinder->code)};
    if (stack->count > 1) recognise_cold_loop(kinds, frame - 1, frame);
    if (frame->kind == NATIVE_LOOP && !stack->loop_registers.known) stack->loop_registers = unwinder->frame;
    if (!stack->loop_registers.known) frame->builtin = builtin_at(kinds, modules, frame->code);
    return stack->count < MOST_NATIVE_FRAMES;
}
