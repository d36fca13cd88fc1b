#include "runtimes/cpython/variables.h"

enum {
    SLOTS = 15, /* the locals, and after them the stack of values, which holds the loops' iterators */
    ONE_DIGIT = 1,
    ONE_DIGIT_SINCE_3_12 = 8,
    FUNCTIONS_APART_BITS = 12,
};

typedef struct {
    uint64_t size;
    uint32_t digit, rest;
} ObjectHead;

static bool is_within(uint64_t address, uint64_t of, int bits) {
    return address - of + (UINT64_C(1) << bits) < UINT64_C(2) << bits;
}

/* Slots above the top of the stack hold whatever deeper frames left. Objects lie among the mappings, or in the
 * interpreter's own data and the heap after it. */
static bool may_be_object(const PythonProcess *python, const PythonFrame *frame, uint64_t address) {
    return address % sizeof address == 0 && address > MIB &&
           (is_within(address, frame->code, 34) || is_within(address, frame->address, 34) ||
            is_within(address, python->runtime, 31));
}

Registers python_variables(const PythonProcess *python, const PythonFrame *frame) {
    const PythonLayout *layout = python->layout;
    uint64_t slots[SLOTS], addresses[SLOTS];
    ObjectHead heads[SLOTS];
    size_t count = 0;
    if (!remote_read(&python->process->memory, frame->address + layout->frame.locals, slots, sizeof slots))
        return (Registers){0};
    for (int i = 0; i < SLOTS; i++)
        if (may_be_object(python, frame, slots[i] & ~(uint64_t)REFERENCE_TAGS))
            addresses[count++] = (slots[i] & ~(uint64_t)REFERENCE_TAGS) + layout->object.size;
    if (!count || !remote_gather(&python->process->memory, addresses, count, sizeof *heads, heads))
        return (Registers){0};
    Registers variables = {.pc = frame->code << FUNCTIONS_APART_BITS};
    const uint64_t one_digit = layout->minor < 12 ? ONE_DIGIT : ONE_DIGIT_SINCE_3_12;
    const ObjectHead *head = heads;
    for (int i = 0; i < SLOTS; i++) {
        uint64_t value = (slots[i] & REFERENCE_TAGS) == REFERENCE_TAGS ? slots[i] >> 2 : 0; /* an index, since 3.14 */
        if (may_be_object(python, frame, slots[i] & ~(uint64_t)REFERENCE_TAGS)) {
            value = head->size == one_digit ? head->digit : head->size;
            head++;
        }
        register_set(&variables, i + (i >= register_roles.stack_pointer), value <= UINT32_MAX ? value : 0);
    }
    return variables;
}
