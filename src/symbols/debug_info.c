#include "symbols/debug_info.h"

#include "symbols/compressed.h"
#include "symbols/debug_file.h"
#include "symbols/names.h"
#include "symbols/ranges.h"
#include "symbols/symbols.h"

#include <dwarf.h>
#include <elfutils/libdwelf.h>
#include <string.h>

enum { MAX_NESTING = 128, UNITS_BETWEEN_RELEASES = 64 };

typedef struct {
    Range range;
    Dwarf_Die die;
} Extent;

struct DebugInfo {
    const ElfFile *file;
    ElfFile *expanded; /* a copy of it, where it has zstd sections */
    Dwarf *dwarf;
    ElfFile *shared_file; /* from dwz */
    Dwarf *shared;
    GArray *units;         /* Extent; read only when .debug_aranges has no answer */
    GHashTable *functions; /* Dwarf_CU -> array of Extent */
};

static void attach_shared_file(DebugInfo *info) {
    const char *name;
    const void *id;
    const ssize_t length = dwelf_dwarf_gnu_debugaltlink(info->dwarf, &name, &id);
    if (length <= 0) return;
    g_autofree char *build_id = build_id_in_hex(id, length);
    info->shared_file = debug_file_find_shared(info->file, name, build_id);
    if (info->shared_file) info->shared = dwarf_begin_elf(info->shared_file->elf, DWARF_C_READ, NULL);
    if (info->shared) dwarf_setalt(info->dwarf, info->shared);
}

DebugInfo *debug_info_open(const ElfFile *file) {
    if (!debug_file_has_lines(file)) return NULL;
    ElfFile *expanded = compressed_sections_expand(file);
    Dwarf *dwarf = dwarf_begin_elf(expanded ? expanded->elf : file->elf, DWARF_C_READ, NULL);
    if (!dwarf) return elf_file_close(expanded), NULL;
    DebugInfo *info = g_new0(DebugInfo, 1);
    info->file = file;
    info->expanded = expanded;
    info->dwarf = dwarf;
    info->functions = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
    attach_shared_file(info);
    return info;
}

void debug_info_close(DebugInfo *info) {
    g_clear_pointer(&info->units, g_array_unref);
    g_hash_table_unref(info->functions);
    dwarf_end(info->dwarf);
    dwarf_end(info->shared);
    elf_file_close(info->shared_file);
    elf_file_close(info->expanded);
    g_free(info);
}

/* Code that the linker dropped is left at address 0 or 1. */
static void add_extents(GArray *extents, Dwarf_Die *die) {
    Dwarf_Addr base, start, end;
    for (ptrdiff_t next = 0; (next = dwarf_ranges(die, next, &base, &start, &end)) > 0;)
        if (start > 1 && start < end) g_array_append_vals(extents, &(Extent){{start, end}, *die}, 1);
}

static GArray *read_units(const DebugInfo *info) {
    GArray *units = g_array_new(false, false, sizeof(Extent));
    Dwarf_CU *unit = NULL;
    Dwarf_Die die;
    for (int count = 1; dwarf_get_units(info->dwarf, unit, &unit, NULL, NULL, &die, NULL) == 0; count++) {
        if (die.addr) add_extents(units, &die);
        if (count % UNITS_BETWEEN_RELEASES == 0) elf_file_release_pages(info->file);
    }
    ranges_sort(units);
    return units;
}

/* clang writes no .debug_aranges, so a program may have them for some of its units or for none. */
static bool find_unit(DebugInfo *info, uint64_t address, Dwarf_Die *unit) {
    if (!info->units && dwarf_addrdie(info->dwarf, address, unit) && dwarf_haspc(unit, address) > 0) return true;
    if (!info->units) info->units = read_units(info);
    const Extent *extent = ranges_find(info->units, address);
    if (extent) *unit = extent->die;
    return extent != NULL;
}

/* With -gsplit-dwarf, all but the lines are in another file. */
static Dwarf_Die full_unit(Dwarf_Die *unit) {
    uint8_t type;
    Dwarf_Die split;
    const bool is_split = dwarf_cu_info(unit->cu, NULL, &type, NULL, &split, NULL, NULL, NULL) == 0 &&
                          type == DW_UT_skeleton && split.addr;
    return is_split ? split : *unit;
}

/* A function may be defined in a namespace, a type or another function. */
static void add_functions(GArray *functions, Dwarf_Die *parent, int depth) {
    Dwarf_Die die;
    if (depth > MAX_NESTING || dwarf_child(parent, &die) != 0) return;
    do {
        const int tag = dwarf_tag(&die);
        if (tag == DW_TAG_subprogram) add_extents(functions, &die);
        if (tag != DW_TAG_inlined_subroutine) add_functions(functions, &die, depth + 1);
    } while (dwarf_siblingof(&die, &die) == 0);
}

static const Extent *find_function(DebugInfo *info, Dwarf_Die *unit, uint64_t address) {
    GArray *functions = g_hash_table_lookup(info->functions, unit->cu);
    if (!functions) {
        functions = g_array_new(false, false, sizeof(Extent));
        Dwarf_Die full = full_unit(unit);
        add_functions(functions, &full, 0);
        ranges_sort(functions);
        g_hash_table_insert(info->functions, unit->cu, functions);
        elf_file_release_pages(info->file);
    }
    return ranges_find(functions, address);
}

/* Moves to the child that holds an address: a block or an inlined function. */
static bool enter_scope(Dwarf_Die *scope, uint64_t address) {
    Dwarf_Die child;
    if (dwarf_child(scope, &child) != 0) return false;
    while (dwarf_haspc(&child, address) <= 0)
        if (dwarf_siblingof(&child, &child) != 0) return false;
    *scope = child;
    return true;
}

static const char *text_attribute(Dwarf_Die *die, int name) {
    Dwarf_Attribute attribute;
    return dwarf_formstring(dwarf_attr_integrate(die, name, &attribute));
}

/* Only a mangled name has the class and namespace. In C, a linkage name is an alias that nobody wrote. */
static const char *function_name(Dwarf_Die *function) {
    const char *linkage =
        text_attribute(function, DW_AT_linkage_name) ?: text_attribute(function, DW_AT_MIPS_linkage_name);
    if (linkage && name_is_mangled(linkage)) return readable_name(linkage);
    const char *name = text_attribute(function, DW_AT_name);
    return name ? shortened_name(name) : NULL;
}

static const char *full_path(Dwarf_Die *unit, const char *path) {
    if (!path) return NULL;
    const char *directory = g_path_is_absolute(path) ? "/" : text_attribute(unit, DW_AT_comp_dir);
    if (!directory || !g_path_is_absolute(directory)) return g_intern_string(path);
    g_autofree char *whole = g_canonicalize_filename(path, directory);
    return g_intern_string(whole);
}

/* From a pair of attributes, which may be in another unit than the entry that inherits them. */
static SourceFrame location(Dwarf_Die *die, int file_attribute, int line_attribute) {
    Dwarf_Attribute file, line;
    Dwarf_Word index, number;
    Dwarf_Die unit;
    Dwarf_Files *files;
    if (dwarf_formudata(dwarf_attr_integrate(die, file_attribute, &file), &index) != 0 ||
        dwarf_formudata(dwarf_attr_integrate(die, line_attribute, &line), &number) != 0 || !number ||
        !dwarf_cu_die(file.cu, &unit, NULL, NULL, NULL, NULL, NULL, NULL) ||
        dwarf_getsrcfiles(&unit, &files, NULL) != 0)
        return (SourceFrame){0};
    return (SourceFrame){.file = full_path(&unit, dwarf_filesrc(files, index, NULL, NULL)), .line = number};
}

/* A lambda's body and OpenMP's outlined functions are marked artificial too, but have the user's lines. */
static bool is_implicit_member(Dwarf_Die *function) {
    return dwarf_hasattr_integrate(function, DW_AT_artificial) &&
           dwarf_hasattr_integrate(function, DW_AT_object_pointer) &&
           !g_str_has_prefix(text_attribute(function, DW_AT_name) ?: "operator()", "operator()");
}

/* Code that the compiler credits to no line of a function goes to the function's first. */
static void prepend_frame(GArray *frames, SourceFrame frame, Dwarf_Die *function, const char *symbol) {
    if (!frame.file && function) frame = location(function, DW_AT_decl_file, DW_AT_decl_line);
    frame.function = symbol || !function ? symbol : function_name(function);
    frame.implicit = function && is_implicit_member(function);
    int first_line;
    frame.opening = function && dwarf_decl_line(function, &first_line) == 0 && frame.line <= first_line + 2;
    g_array_prepend_val(frames, frame);
}

/* LLVM gives line 0 to code that it merged from several lines. That goes to the line before it, and `address` too. */
static SourceFrame line_at(Dwarf_Die *unit, uint64_t *address, uint64_t lowest) {
    Dwarf_Addr at = *address;
    for (Dwarf_Line *row; (row = dwarf_getsrc_die(unit, at)); at--) {
        int line = 0;
        if (dwarf_lineno(row, &line) == 0 && line > 0) {
            *address = at;
            return (SourceFrame){.file = full_path(unit, dwarf_linesrc(row, NULL, NULL)), .line = line};
        }
        if (dwarf_lineaddr(row, &at) != 0 || at <= lowest) break;
    }
    return (SourceFrame){0};
}

void debug_info_frames(DebugInfo *info, uint64_t address, const char *symbol, GArray *frames) {
    Dwarf_Die unit;
    if (!elf_file_is_intact(info->file) || !find_unit(info, address, &unit)) return;
    const Extent *function = find_function(info, &unit, address);
    const SourceFrame innermost = line_at(&unit, &address, function ? function->range.start : address);
    if (!function) return prepend_frame(frames, innermost, NULL, symbol);
    Dwarf_Die caller = function->die;
    for (Dwarf_Die scope = caller; enter_scope(&scope, address);) {
        if (dwarf_tag(&scope) != DW_TAG_inlined_subroutine) continue;
        prepend_frame(frames, location(&scope, DW_AT_call_file, DW_AT_call_line), &caller, symbol);
        caller = scope;
        symbol = NULL;
    }
    prepend_frame(frames, innermost, &caller, symbol);
}

/* GCC records its options, and the last -O counts. clang records none unless asked, but from DWARF 5 on it marks each
 * function that it optimised as having all its calls described. */
bool debug_info_is_unoptimised(DebugInfo *info, uint64_t address) {
    Dwarf_Die unit;
    if (!elf_file_is_intact(info->file) || !find_unit(info, address, &unit)) return false;
    Dwarf_Die full = full_unit(&unit);
    const char *producer = text_attribute(&full, DW_AT_producer) ?: "";
    const char *level = g_strrstr(producer, " -O");
    if (level) return level[3] == '0';
    if (g_str_has_prefix(producer, "GNU ")) return !g_str_has_prefix(producer, "GNU GIMPLE") && strstr(producer, " -g");

    Dwarf_Half version = 0;
    dwarf_cu_info(unit.cu, &version, NULL, NULL, NULL, NULL, NULL, NULL);
    const Extent *function =
        version >= 5 && strstr(producer, "clang version") ? find_function(info, &unit, address) : NULL;
    if (!function) return false;
    Dwarf_Die die = function->die;
    return !dwarf_hasattr(&die, DW_AT_call_all_calls);
}
