#include "symbols/go_table.h"

#include "symbols/ownership.h"

#include <string.h>

enum { MOST_INLINED = 64, MOST_NAME_BYTES = 64 * 1024, CHECKED_INLINE_TREES = 16, MOST_SEARCHED_FUNCTIONS = 8192 };
enum { FLAG_TOP_FRAME = 1, FLAG_SP_WRITE = 2 };
enum { PCDATA_INLINE_INDEX = 2, FUNCDATA_INLINE_TREE = 3 };

typedef struct {
    uint8_t magic[6], quantum, word_bytes;
    uint64_t function_count, file_count, unused;
    uint64_t names, units, files, values, functions; /* offsets from the header */
} Header;

/* A function's record. It ends in four bytes, and is followed by the offsets of its pcdata and funcdata. */
enum { AT_NAME = 4, AT_FRAME_SIZES = 16, AT_FILES = 20, AT_LINES = 24, AT_PCDATA_COUNT = 28, AT_UNIT = 32 };

typedef struct {
    size_t record_bytes;
    size_t call_bytes, call_name, call_site; /* an entry of an inline tree */
} Format;

static const Format format_1_18 = {40, 20, 12, 16}, format_1_20 = {44, 16, 4, 8};

typedef struct {
    GoFunction public;
    FileBytes record;
} Function;

struct GoTable {
    const Format *format;
    uint64_t text, quantum, count;
    FileBytes names, units, files, values, functions, funcdata;
    GoPaths paths;
    GHashTable *known; /* index -> Function */
};

/* UINT32_MAX past the end, which is also the table's own word for none. */
static uint32_t number_at(FileBytes bytes, uint64_t offset) {
    const FileBytes rest = file_bytes_from(bytes, offset);
    uint32_t number = UINT32_MAX;
    if (rest.size >= sizeof number) memcpy(&number, rest.bytes, sizeof number);
    return number;
}

static const char *text_at(FileBytes bytes, uint32_t offset) {
    const FileBytes rest = file_bytes_from(bytes, offset);
    const bool is_text = rest.size && *rest.bytes && memchr(rest.bytes, '\0', MIN(rest.size, MOST_NAME_BYTES));
    return is_text ? (const char *)rest.bytes : NULL;
}

static bool take_varint(FileBytes *bytes, uint32_t *number) {
    *number = 0;
    for (size_t i = 0; i < MIN(bytes->size, 5); i++) {
        *number |= (uint32_t)(bytes->bytes[i] & 0x7f) << 7 * i;
        if (bytes->bytes[i] < 0x80) return (*bytes = file_bytes_from(*bytes, i + 1)), true;
    }
    return false;
}

/* A table of values by pc is a series of pairs: a change in the value, and the length of code for which it holds. */
typedef struct {
    FileBytes rest;
    uint64_t end; /* of the code that `value` is for, from the function's start */
    uint32_t value;
} Values;

static Values values_at(const GoTable *table, uint32_t offset) {
    return (Values){offset ? file_bytes_from(table->values, offset) : (FileBytes){0}, 0, -1};
}

static bool values_next(const GoTable *table, Values *values) {
    uint32_t change, length;
    if (!take_varint(&values->rest, &change) || (!change && values->end) || !take_varint(&values->rest, &length) ||
        !length)
        return false;
    values->value += change & 1 ? ~(change >> 1) : change >> 1;
    values->end += length * table->quantum;
    return true;
}

/* -1 where there is none. */
static int32_t value_of(const GoTable *table, FileBytes record, size_t field, uint64_t within) {
    for (Values values = values_at(table, number_at(record, field)); values_next(table, &values);)
        if (within < values.end) return values.value;
    return -1;
}

static uint64_t entry_of(const GoTable *table, uint64_t index) {
    return table->text + number_at(table->functions, index * 8);
}

static FileBytes record_of(const GoTable *table, uint64_t index) {
    const FileBytes record = file_bytes_from(table->functions, number_at(table->functions, index * 8 + 4));
    return record.size >= table->format->record_bytes ? record : (FileBytes){0};
}

static const char *without_type_arguments(const char *name) {
    const char *open = name ? strchr(name, '[') : NULL, *close = open ? strrchr(open, ']') : NULL;
    if (!close || g_str_has_prefix(name, "type")) return g_intern_string(name); /* type:.eq.[2]T has an array */
    g_autofree char *shortened = g_strdup_printf("%.*s[...%s", (int)(open - name), name, close);
    return g_intern_string(shortened);
}

/* The table of frame sizes covers the code and not the padding after it. C functions have none. */
static Function *read_function(const GoTable *table, uint64_t index) {
    const FileBytes record = record_of(table, index);
    const char *name = text_at(table->names, number_at(record, AT_NAME));
    if (!name || !record.bytes) return g_new0(Function, 1);
    const uint64_t start = entry_of(table, index), room = entry_of(table, index + 1) - start;
    Values sizes = values_at(table, number_at(record, AT_FRAME_SIZES));
    while (sizes.end < room && values_next(table, &sizes)) continue;
    const uint8_t flags = record.bytes[table->format->record_bytes - 3];
    const Function function = {{{start, start + MIN(sizes.end, room)},
                                without_type_arguments(name),
                                g_intern_string(name),
                                flags & FLAG_TOP_FRAME,
                                flags & FLAG_SP_WRITE},
                               record};
    return g_memdup2(&function, sizeof function);
}

static const Function *function_at(GoTable *table, uint64_t address) {
    uint64_t low = 0, high = table->count;
    if (address < entry_of(table, low) || address >= entry_of(table, high)) return NULL;
    while (high - low > 1) {
        const uint64_t middle = (low + high) / 2;
        *(entry_of(table, middle) <= address ? &low : &high) = middle;
    }
    Function *function = g_hash_table_lookup(table->known, GSIZE_TO_POINTER(low));
    if (!function) g_hash_table_insert(table->known, GSIZE_TO_POINTER(low), function = read_function(table, low));
    return range_holds(&function->public.range, address) ? function : NULL;
}

const GoFunction *go_table_function(GoTable *table, uint64_t address) {
    const Function *function = function_at(table, address);
    return function ? &function->public : NULL;
}

int64_t go_table_frame_bytes(GoTable *table, uint64_t address) {
    const Function *function = function_at(table, address);
    if (!function) return UNKNOWN;
    const int32_t bytes = value_of(table, function->record, AT_FRAME_SIZES, address - function->public.range.start);
    return MAX(bytes, UNKNOWN);
}

static const char *file_of(const GoTable *table, FileBytes record, uint64_t within) {
    const int32_t number = value_of(table, record, AT_FILES, within);
    const uint64_t index = (uint64_t)number_at(record, AT_UNIT) + number;
    return number < 0 ? NULL : g_intern_string(text_at(table->files, number_at(table->units, index * 4)));
}

/* Its offset among the functions' data, or UINT32_MAX. */
static uint32_t inline_tree_of(const GoTable *table, FileBytes record) {
    const size_t fixed = table->format->record_bytes;
    const uint64_t pcdata_count = number_at(record, AT_PCDATA_COUNT);
    if (!record.size || pcdata_count <= PCDATA_INLINE_INDEX || record.bytes[fixed - 1] <= FUNCDATA_INLINE_TREE)
        return UINT32_MAX;
    return number_at(record, fixed + (pcdata_count + FUNCDATA_INLINE_TREE) * 4);
}

/* The entry of the inline tree for the innermost call at an address; empty in the function's own code. */
static FileBytes inlined_call(const GoTable *table, FileBytes record, uint64_t within) {
    const uint32_t tree = inline_tree_of(table, record);
    const size_t field = table->format->record_bytes + PCDATA_INLINE_INDEX * sizeof(uint32_t);
    const int32_t index = tree == UINT32_MAX ? -1 : value_of(table, record, field, within);
    return index < 0 ? (FileBytes){0} : file_bytes_from(table->funcdata, tree + index * table->format->call_bytes);
}

void go_table_frames(GoTable *table, uint64_t address, GArray *frames) {
    const Function *function = function_at(table, address);
    if (!function) return;
    uint64_t within = address - function->public.range.start;
    for (int depth = 1;; depth++) {
        const FileBytes call = inlined_call(table, function->record, within);
        const char *inlined = text_at(table->names, number_at(call, table->format->call_name));
        const bool is_last = !inlined || depth == MOST_INLINED;
        const int32_t line = value_of(table, function->record, AT_LINES, within);
        SourceFrame frame = {is_last ? function->public.name : without_type_arguments(inlined),
                             file_of(table, function->record, within), MAX(line, 0)};
        frame.users_own = frame.file && go_source_is_users_own(frame.file, &table->paths);
        g_array_append_val(frames, frame);
        if (is_last) return;
        within = number_at(call, table->format->call_site);
    }
}

bool go_table_is_standard(GoTable *table, uint64_t address) {
    const Function *function = function_at(table, address);
    const char *file = function ? file_of(table, function->record, 0) : NULL;
    return !file || go_source_is_standard(file, &table->paths);
}

/* Read from the wrong base, the trees' first entries would not all give the start of a name. */
static bool holds_inline_trees(const GoTable *table, FileBytes funcdata) {
    int checked = 0;
    for (uint64_t i = 0; i < MIN(table->count, MOST_SEARCHED_FUNCTIONS) && checked < CHECKED_INLINE_TREES; i++) {
        const uint32_t tree = inline_tree_of(table, record_of(table, i));
        if (tree == UINT32_MAX) continue;
        const uint32_t offset = number_at(funcdata, tree + table->format->call_name);
        const char *name = text_at(table->names, offset);
        if (!name || (offset && name[-1]) ||
            number_at(funcdata, tree + table->format->call_site) >= entry_of(table, i + 1) - entry_of(table, i))
            return false;
        checked += offset > 0;
    }
    return checked > 0;
}

/* The directory of the standard library's packages, as this binary spells it. */
static const char *find_library_root(const GoTable *table) {
    static const char marker[] = "runtime/proc.go";
    for (uint64_t i = 0; i < MIN(table->count, MOST_SEARCHED_FUNCTIONS); i++) {
        const FileBytes record = record_of(table, i);
        if (g_strcmp0(text_at(table->names, number_at(record, AT_NAME)), "runtime.main") != 0) continue;
        const char *file = file_of(table, record, 0);
        if (!file || !g_str_has_suffix(file, marker)) break;
        g_autofree char *root = g_strndup(file, strlen(file) - strlen(marker));
        return g_intern_string(root);
    }
    return "";
}

GoTable *go_table_open(const ElfFile *file) {
    GoBuild build;
    if (!go_build_read(file, &build) || !build.table) return NULL;
    const FileBytes all = elf_file_bytes_at(file, build.table);
    Header header;
    if (all.size < sizeof header) return NULL;
    memcpy(&header, all.bytes, sizeof header);
    GoTable table = {*header.magic == GO_TABLE_1_18 ? &format_1_18 : &format_1_20,
                     build.text,
                     header.quantum,
                     header.function_count,
                     file_bytes_from(all, header.names),
                     file_bytes_from(all, header.units),
                     file_bytes_from(all, header.files),
                     file_bytes_from(all, header.values),
                     file_bytes_from(all, header.functions)};
    if (!table.quantum || !table.count || table.count >= table.functions.size / 8) return NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(build.funcdata) && !table.funcdata.size; i++) {
        const FileBytes candidate = elf_file_bytes_at(file, build.funcdata[i]);
        if (holds_inline_trees(&table, candidate)) table.funcdata = candidate;
    }
    table.paths = (GoPaths){find_library_root(&table), build.main_module};
    table.known = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    return g_memdup2(&table, sizeof table);
}

void go_table_close(GoTable *table) {
    g_hash_table_unref(table->known);
    g_free(table);
}
