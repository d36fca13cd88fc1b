#include "runtimes/cpython/native_frames.h"

#include <string.h>

struct NativeKinds {
    Module *interpreter;
    GHashTable *by_offset;
    GHashTable *loop_callers; /* the offsets from which the evaluation loop has been seen to be called */
};

NativeKinds *native_kinds_create(Module *interpreter) {
    const NativeKinds kinds = {interpreter, g_hash_table_new(NULL, NULL), g_hash_table_new(NULL, NULL)};
    return g_memdup2(&kinds, sizeof kinds);
}

void native_kinds_destroy(NativeKinds *kinds) {
    g_hash_table_unref(kinds->by_offset);
    g_hash_table_unref(kinds->loop_callers);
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

bool native_stack_add(NativeStack *stack, NativeKinds *kinds, const Unwinder *unwinder) {
    NativeFrame *frame = &stack->frames[stack->count++];
    *frame = (NativeFrame){unwinder->address, registers_stack_pointer(&unwinder->frame), unwinder->code,
                           kind_at(kinds, unwinder->code)};
    if (stack->count > 1) recognise_cold_loop(kinds, frame - 1, frame);
    if (frame->kind == NATIVE_LOOP && !stack->loop_registers.known) stack->loop_registers = unwinder->frame;
    return stack->count < MOST_NATIVE_FRAMES;
}
