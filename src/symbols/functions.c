/* The function or variable at an address, from whichever source knows it. */
#include "symbols/compressed.h"
#include "symbols/module.h"
#include "symbols/names.h"
#include "symbols/plt.h"
#include "symbols/symbol_table.h"

static bool found(Symbol *symbol, const char *name, Range range) {
    *symbol = (Symbol){name, range.start, range.end - range.start};
    return true;
}

static bool found_entry(Symbol *symbol, SymbolEntry *entry) {
    found(symbol, symbol_entry_name(entry), entry->range);
    symbol->linker_name = entry->name;
    return true;
}

static bool symbols_are_intact(Module *module) {
    return module_debug_file(module) && (!module->debug_file || elf_file_is_intact(module->file));
}

static const char *stub_name(Module *module, const Stub *stub) {
    SymbolEntry *resolver = stub->symbol ? NULL : ranges_find(module->functions, stub->resolver);
    if (!stub->symbol && !resolver) return NULL;
    g_autofree char *name =
        g_strconcat(resolver ? symbol_entry_name(resolver) : readable_name(stub->symbol), "@plt", NULL);
    return g_intern_string(name);
}

static void read_functions(Module *module) {
    if (!module->debug_file) module->embedded_symbols = compressed_symbols_open(module->file);
    module->functions = symbol_table_read(module->file, module->debug_file ?: module->embedded_symbols, true);
    GElf_Shdr text;
    if (elf_file_section(module->file, ".text", &text))
        module->text = (Range){text.sh_addr, text.sh_addr + text.sh_size};
}

bool module_function(Module *module, uint64_t offset, Symbol *function) {
    *function = (Symbol){0};
    if (module->source_of) {
        const SourceCode *code = source_code_at(module, offset);
        return found(function, code->frame.function, (Range){code->function, code->function});
    }
    if (module->perf_map) return perf_map_find(module->perf_map, offset, function);
    if (module->sole_function.name) return (*function = module->sole_function), true;
    if (module->kernel) return kernel_symbols_find(module->kernel, module->path, offset, function);
    if (!symbols_are_intact(module)) return false;
    const GoFunction *go = module_go_table(module) ? go_table_function(module->go_table, offset) : NULL;
    if (go)
        return (*function = (Symbol){go->name, go->range.start, go->range.end - go->range.start, go->linker_name}),
               true;
    if (!module->functions) read_functions(module);
    SymbolEntry *entry = ranges_find(module->functions, offset);
    if (entry && entry->is_sized) return found_entry(function, entry);

    Stub stub;
    const bool in_text = module->text.start <= offset && offset < module->text.end;
    if (!in_text && plt_find(module->file, offset, &stub)) return found(function, stub_name(module, &stub), stub.range);

    if (!module->function_bounds) module->function_bounds = function_bounds_read(module->file);
    const Range *bounds = ranges_find(module->function_bounds, offset);
    if (entry && (!bounds || bounds->start <= entry->range.start)) return found_entry(function, entry);
    return bounds && found(function, NULL, *bounds);
}

bool module_variable(Module *module, uint64_t offset, Symbol *variable) {
    *variable = (Symbol){0};
    if (!symbols_are_intact(module)) return false;
    if (!module->variables) module->variables = symbol_table_read(module->file, module->debug_file, false);
    SymbolEntry *entry = ranges_find(module->variables, offset);
    return entry && found_entry(variable, entry);
}
