#include "symbols/kernel_symbols.h"

#include "linux/kallsyms.h"
#include "linux/sysroot.h"
#include "symbols/debug_file.h"
#include "symbols/ranges.h"

#include <string.h>

#define ANOTHER_KERNEL "is not the running kernel"

typedef struct {
    Range range;
    const char *name;
    const char *part; /* NULL for the kernel itself */
} Entry;

struct KernelSymbols {
    RecordedKernel recorded;
    GArray *entries; /* NULL until read */
    GStringChunk *names;
    uint64_t symbol_address; /* in the list */
    const char *problem;
};

KernelSymbols *kernel_symbols_create(void) {
    KernelSymbols *symbols = g_new0(KernelSymbols, 1);
    symbols->names = g_string_chunk_new(64 * KIB);
    return symbols;
}

void kernel_symbols_destroy(KernelSymbols *symbols) {
    g_clear_pointer(&symbols->entries, g_array_unref);
    g_string_chunk_free(symbols->names);
    g_free(symbols);
}

void kernel_symbols_expect(KernelSymbols *symbols, RecordedKernel kernel) {
    if (!symbols->entries) symbols->recorded = kernel;
}

char *kernel_build_id(void) {
    g_autofree char *path = sysroot_path("/sys/kernel/notes");
    g_autofree char *notes = NULL;
    size_t size = 0;
    if (!g_file_get_contents(path, &notes, &size, NULL)) return NULL;
    Elf64_Nhdr note;
    for (size_t at = 0; at + sizeof note <= size;) {
        memcpy(&note, notes + at, sizeof note);
        const size_t name = at + sizeof note, contents = name + (note.n_namesz + 3UL) / 4 * 4;
        at = contents + (note.n_descsz + 3UL) / 4 * 4;
        if (at <= size && note.n_type == NT_GNU_BUILD_ID && note.n_namesz == 4 && !memcmp(notes + name, "GNU", 4))
            return build_id_in_hex((const uint8_t *)notes + contents, note.n_descsz);
    }
    return NULL;
}

static bool add_entry(const Kallsym *symbol, void *context) {
    KernelSymbols *symbols = context;
    if (g_str_equal(symbol->name, symbols->recorded.symbol)) symbols->symbol_address = symbol->address;
    if (!symbol->is_function) return true;
    const Entry entry = {{symbol->address},
                         g_string_chunk_insert(symbols->names, symbol->name),
                         symbol->module ? g_string_chunk_insert_const(symbols->names, symbol->module) : NULL};
    g_array_append_val(symbols->entries, entry);
    return true;
}

/* The list gives no sizes, so each function runs to the next. Of those at one address, the last is found. */
static void read_list(KernelSymbols *symbols, const char *path) {
    kallsyms_each(path, add_entry, symbols);
    Entry *entries = (Entry *)symbols->entries->data;
    bool in_order = true;
    for (guint i = 1; i < symbols->entries->len; i++) in_order &= entries[i - 1].range.start <= entries[i].range.start;
    if (!in_order) ranges_sort(symbols->entries);
    for (guint i = 0; i < symbols->entries->len; i++) {
        const bool is_last = i + 1 == symbols->entries->len || entries[i + 1].part != entries[i].part;
        entries[i].range.end = is_last ? entries[i].range.start + SMALL_PAGE_BYTES : entries[i + 1].range.start;
    }
}

/* Without a build id, the kernel is taken for the same only if it also lies where it did: each boot moves it. */
static const char *load(KernelSymbols *symbols) {
    const RecordedKernel *recorded = &symbols->recorded;
    if (!recorded->address) return "was recorded without its addresses (see kernel.kptr_restrict)";
    g_autofree char *running = kernel_build_id();
    const bool is_running =
        recorded->build_id ? build_ids_match(recorded->build_id, running) : recorded->may_be_running;
    if (is_running) read_list(symbols, NULL);
    if (!symbols->symbol_address && recorded->build_id) {
        g_autofree char *copy = debug_file_cache_path(recorded->build_id, "kallsyms");
        g_array_set_size(symbols->entries, 0);
        read_list(symbols, copy);
    }
    if (!symbols->symbol_address)
        return is_running ? "hides its addresses from this user (see kernel.kptr_restrict)" : ANOTHER_KERNEL;
    return recorded->build_id || symbols->symbol_address == recorded->address ? NULL : ANOTHER_KERNEL;
}

const char *kernel_symbols_problem(KernelSymbols *symbols) {
    if (symbols->entries) return symbols->problem;
    symbols->entries = g_array_new(false, false, sizeof(Entry));
    return symbols->problem = load(symbols);
}

/* The kernel moves as a whole from one boot to the next. Its modules do not, so they are named only in the same boot.
 */
bool kernel_symbols_find(KernelSymbols *symbols, const char *part, uint64_t address, Symbol *function) {
    if (kernel_symbols_problem(symbols)) return false;
    const uint64_t moved_by = symbols->symbol_address - symbols->recorded.address;
    const Entry *entry = ranges_find(symbols->entries, address + moved_by);
    if (!entry || !g_str_has_prefix(part, entry->part ?: "[kernel.") || (entry->part && moved_by)) return false;
    *function = (Symbol){entry->name, entry->range.start - moved_by, entry->range.end - entry->range.start};
    return true;
}
