#include "symbols/frame_rules.h"

#include "symbols/ranges.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <stdlib.h>
#include <string.h>

enum { WORD = 8, MAX_CACHED_ADDRESSES = 1 << 17 };

struct FrameTable {
    const ElfFile *file;
    GoTable *go;
    Dwarf_CFI *eh_frame;
    Dwarf *debug;           /* for .debug_frame */
    GHashTable *by_address; /* -> FrameRules, or NULL */
    GHashTable *distinct;   /* GBytes of FrameRules: a large program has only a few thousand */
};

FrameTable *frame_table_create(const ElfFile *file, GoTable *go) {
    FrameTable *table = g_new0(FrameTable, 1);
    table->file = file;
    table->go = go;
    table->by_address = g_hash_table_new(NULL, NULL);
    table->distinct = g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL);
    if (!elf_file_is_intact(file) || gelf_getclass(file->elf) != ELFCLASS64) return table;
    table->eh_frame = dwarf_getcfi_elf(file->elf);
    /* libdw would inflate every compressed section at once, which takes too long while samples are arriving. */
    GElf_Shdr header;
    if (elf_file_section(file, ".debug_frame", &header) && elf_file_section(file, ".debug_info", &header) &&
        !(header.sh_flags & SHF_COMPRESSED))
        table->debug = dwarf_begin_elf(file->elf, DWARF_C_READ, NULL);
    return table;
}

void frame_table_destroy(FrameTable *table) {
    dwarf_cfi_end(table->eh_frame);
    dwarf_end(table->debug);
    g_hash_table_unref(table->by_address);
    g_hash_table_unref(table->distinct);
    g_free(table);
}

static Step step_for(const Dwarf_Op *op) {
    switch (op->atom) {
    case DW_OP_lit0 ... DW_OP_lit31: return (Step){DW_OP_consts, 0, op->atom - DW_OP_lit0};
    case DW_OP_const1u ... DW_OP_consts: return (Step){DW_OP_consts, 0, op->number};
    case DW_OP_breg0 ... DW_OP_breg31: return (Step){DW_OP_bregx, op->atom - DW_OP_breg0, op->number};
    case DW_OP_bregx: return (Step){DW_OP_bregx, op->number, op->number2};
    case DW_OP_regx: return (Step){DW_OP_bregx, op->number, 0};
    default: return (Step){op->atom, 0, op->number};
    }
}

static void append_step(GByteArray *program, Step step) {
    g_byte_array_append(program, (const uint8_t *)&step, sizeof step);
    ((FrameRules *)program->data)->count++;
}

static void append_rule(GByteArray *program, int target, const Dwarf_Op *ops, size_t count) {
    if (!count) return;
    const int last = ops[count - 1].atom;
    for (size_t i = 0; i < count - (last == DW_OP_stack_value); i++) append_step(program, step_for(&ops[i]));
    const bool is_value = target == TARGET_CFA || last == DW_OP_stack_value || last == DW_OP_regx;
    append_step(program, (Step){is_value ? STEP_ASSIGN : STEP_RESTORE, target, 0});
}

static GBytes *compile(Dwarf_Frame *frame) {
    bool is_signal_frame = false;
    const int return_column = dwarf_frame_info(frame, NULL, NULL, &is_signal_frame);
    const FrameRules head = {.is_signal_frame = is_signal_frame};
    GByteArray *program = g_byte_array_append(g_byte_array_new(), (const uint8_t *)&head, sizeof head);
    Dwarf_Op storage[3], *ops;
    size_t count;
    if (dwarf_frame_cfa(frame, &ops, &count) == 0) append_rule(program, TARGET_CFA, ops, count);
    for (int number = 0; number < register_roles.count; number++)
        if (number != register_roles.stack_pointer && dwarf_frame_register(frame, number, storage, &ops, &count) == 0)
            append_rule(program, number, ops, count);
    if (dwarf_frame_register(frame, return_column, storage, &ops, &count) == 0) {
        const Dwarf_Op unmoved = {.atom = DW_OP_regx, .number = return_column};
        append_rule(program, TARGET_RETURN_ADDRESS, ops ?: &unmoved, ops ? count : 1);
    }
    return g_byte_array_free_to_bytes(program);
}

static void append_sum(GByteArray *program, int operation, int target, int base, int64_t offset) {
    append_step(program, (Step){DW_OP_bregx, base, offset});
    append_step(program, (Step){operation, target, 0});
}

/* The call pushed the return address, and the prologue the frame pointer. */
static void append_pushed_frame(GByteArray *program, int64_t bytes, bool has_caller) {
    const int stack = register_roles.stack_pointer;
    append_sum(program, STEP_ASSIGN, TARGET_CFA, stack, bytes + WORD);
    if (bytes) append_sum(program, STEP_RESTORE, register_roles.frame_pointer, stack, bytes - WORD);
    if (has_caller) append_sum(program, STEP_RESTORE, TARGET_RETURN_ADDRESS, stack, bytes);
}

/* The link register is at the bottom of the frame, and the frame pointer below it. An injected call has saved the
 * interrupted function's link register in two words more. */
static void append_linked_frame(GByteArray *program, int64_t bytes, bool has_caller, bool is_injected) {
    const int stack = register_roles.stack_pointer;
    append_sum(program, STEP_ASSIGN, TARGET_CFA, stack, bytes + (is_injected ? 2 * WORD : 0));
    if (is_injected) append_sum(program, STEP_RESTORE, register_roles.link, stack, bytes);
    if (bytes) append_sum(program, STEP_RESTORE, register_roles.frame_pointer, stack, -WORD);
    if (has_caller && bytes) append_sum(program, STEP_RESTORE, TARGET_RETURN_ADDRESS, stack, 0);
    if (has_caller && !bytes) append_sum(program, STEP_ASSIGN, TARGET_RETURN_ADDRESS, register_roles.link, 0);
}

/* cgocallback builds a frame of the same size on both stacks. A signal handler makes the interrupted code seem to have
 * called asyncPreempt or sigpanic. */
static GBytes *compile_go(GoTable *go, const GoFunction *function, uint64_t address) {
    static const char *const injected[] = {"runtime.asyncPreempt", "runtime.sigpanic", "runtime.sigpanic0", NULL};
    const int64_t bytes = go_table_frame_bytes(go, address);
    const bool is_lost = function->switches_stack && !g_str_equal(function->name, "runtime.cgocallback");
    if (bytes == UNKNOWN || (is_lost && !function->is_outermost)) return NULL;
    const FrameRules head = {.is_signal_frame = g_strv_contains(injected, function->name)};
    GByteArray *program = g_byte_array_append(g_byte_array_new(), (const uint8_t *)&head, sizeof head);
    if (register_roles.link < 0)
        append_pushed_frame(program, bytes, !function->is_outermost);
    else
        append_linked_frame(program, bytes, !function->is_outermost, head.is_signal_frame);
    return g_byte_array_free_to_bytes(program);
}

static GBytes *compile_at(FrameTable *table, uint64_t address) {
    const GoFunction *function = table->go ? go_table_function(table->go, address) : NULL;
    if (function) return compile_go(table->go, function, address);
    g_autofree Dwarf_Frame *frame = NULL;
    if (dwarf_cfi_addrframe(table->eh_frame, address, &frame) != 0 &&
        dwarf_cfi_addrframe(dwarf_getcfi(table->debug), address, &frame) != 0)
        return NULL;
    return compile(frame);
}

static const FrameRules *read_rules(FrameTable *table, uint64_t address) {
    g_autoptr(GBytes) program = elf_file_is_intact(table->file) ? compile_at(table, address) : NULL;
    if (!program) return NULL;
    if (!g_hash_table_contains(table->distinct, program)) g_hash_table_add(table->distinct, g_bytes_ref(program));
    return g_bytes_get_data(g_hash_table_lookup(table->distinct, program), NULL);
}

const FrameRules *frame_table_find(FrameTable *table, uint64_t address) {
    void *cached;
    if (g_hash_table_lookup_extended(table->by_address, GSIZE_TO_POINTER(address), NULL, &cached)) return cached;
    if (g_hash_table_size(table->by_address) >= MAX_CACHED_ADDRESSES) g_hash_table_remove_all(table->by_address);
    const FrameRules *rules = read_rules(table, address);
    g_hash_table_insert(table->by_address, GSIZE_TO_POINTER(address), (void *)rules);
    return rules;
}

/* Every compiler gives a function's start as four bytes relative to themselves, and its length in the next four. The
 * last byte of the augmentation data says so. */
static bool has_usual_encoding(const Dwarf_CIE *cie) {
    return strchr(cie->augmentation, 'R') && cie->augmentation_data_size > 0 &&
           cie->augmentation_data[cie->augmentation_data_size - 1] == (DW_EH_PE_pcrel | DW_EH_PE_sdata4);
}

/* libdw tells the extent of a row of rules, but not that of its function. */
GArray *function_bounds_read(const ElfFile *file) {
    GArray *bounds = g_array_new(false, false, sizeof(Range));
    g_autoptr(GHashTable) usual_cies = g_hash_table_new(NULL, NULL);
    GElf_Shdr header;
    Elf_Data *data = elf_rawdata(elf_file_section(file, ".eh_frame", &header), NULL);
    Dwarf_CFI_Entry entry;
    int32_t fields[2];
    for (Dwarf_Off at = 0, next; data && dwarf_next_cfi(file->header.e_ident, data, true, at, &next, &entry) == 0;
         at = next) {
        if (dwarf_cfi_cie_p(&entry)) {
            if (has_usual_encoding(&entry.cie)) g_hash_table_add(usual_cies, GSIZE_TO_POINTER(at));
        } else if (g_hash_table_contains(usual_cies, GSIZE_TO_POINTER(entry.fde.CIE_pointer)) &&
                   entry.fde.start + sizeof fields <= entry.fde.end) {
            memcpy(fields, entry.fde.start, sizeof fields);
            const uint64_t start = header.sh_addr + (entry.fde.start - (const uint8_t *)data->d_buf) + fields[0];
            if (fields[1] > 0) g_array_append_vals(bounds, &(Range){start, start + fields[1]}, 1);
        }
    }
    ranges_sort(bounds);
    elf_file_release_pages(file);
    return bounds;
}
