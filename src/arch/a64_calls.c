/* What the code before a system call shows of it. */
#include "arch/a64.h"

enum { SVE_BYTES_UNUSED = 16 };

bool a64_is_system_call(uint32_t word) {
    return a64_decode(word, SVE_BYTES_UNUSED).operation == OP_SYSTEM_CALL;
}

/* The instruction that last set a register, or 0; and the registers that may have changed from there to the call. */
static uint32_t last_setter(const uint32_t *code, size_t count, int number, uint64_t *changed) {
    *changed = 0;
    for (size_t at = count - 1; at-- > 0;) {
        const Instruction instruction = a64_decode(code[at], SVE_BYTES_UNUSED);
        if (instruction.operation >= OP_JUMP) break;
        *changed |= instruction.writes | instruction.address_reads; /* an access can step its base */
        if (*changed & SLOT(number)) return instruction.access_count ? 0 : code[at];
    }
    return 0;
}

int64_t a64_call_number(const uint32_t *code, size_t count) {
    uint64_t changed;
    const uint32_t setter = last_setter(code, count, A64_CALL_NUMBER, &changed);
    return (setter & 0x7fe00000) == 0x52800000 ? (int64_t)a64_bits(setter, 20, 5) : -1; /* movz */
}
