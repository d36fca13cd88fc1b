#include "report/kernel_frames.h"

#include "symbols/function_roles.h"

bool code_is_in_kernel(const FoldedCode *code) {
    return code->address.module && module_is_kernel(code->address.module);
}

size_t first_frame_of_user(const FoldedStack *stack) {
    for (size_t i = 0; i < folded_depth(stack); i++)
        if (!code_is_in_kernel(folded_frame(stack, i))) return folded_frame(stack, i)->address.module ? i : 0;
    return 0;
}

static const char *call_served_by(const char *function) {
    static const char *const prefixes[] = {"__x64_sys_", "__arm64_sys_", "__ia32_sys_", "__se_sys_", "__do_sys_"};
    for (size_t i = 0; *function == '_' && i < G_N_ELEMENTS(prefixes); i++)
        if (g_str_has_prefix(function, prefixes[i])) return function + strlen(prefixes[i]);
    return NULL;
}

bool kernel_frames_entry(const FoldedStack *stack, unsigned roles, KernelEntry *entry) {
    static const char *const fault_handlers[] = {
        "asm_exc_page_fault", "exc_page_fault", "do_page_fault", "el0_da", "handle_mm_fault", NULL};
    const char *call = NULL;
    bool faults = false;
    for (size_t i = 0; i < folded_depth(stack) && code_is_in_kernel(folded_frame(stack, i)); i++) {
        const char *name = folded_frame(stack, i)->function->symbol.name ?: "";
        call = call_served_by(name) ?: call;
        faults = faults || g_strv_contains(fault_handlers, name);
    }
    const bool locks = call && roles & ROLE_LOCK && g_str_equal(call, "futex");
    if (call || faults)
        *entry = (KernelEntry){locks  ? ACTIVITY_LOCKING
                               : call ? ACTIVITY_CALLING
                                      : ACTIVITY_FAULTING,
                               g_intern_string(call), .bytes = NAN};
    return call || faults;
}
