#include "count/trace_events.h"

#include "linux/sysroot.h"

#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <gelf.h>
#include <linux/hw_breakpoint.h>
#include <string.h>
#include <unistd.h>

bool is_probe(const char *name) {
    static const char *const kinds[] = {"uprobe:", "uretprobe:", "kprobe:", "kretprobe:", "mem:"};
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++)
        if (g_str_has_prefix(name, kinds[i])) return true;
    return false;
}

/* An older version of a function may share its name; programs are linked against the one that is not hidden. */
static bool is_hidden_version(Elf *elf, int symbol) {
    GElf_Shdr header;
    GElf_Versym version;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));)
        if (gelf_getshdr(section, &header) && header.sh_type == SHT_GNU_versym)
            return gelf_getversym(elf_getdata(section, NULL), symbol, &version) && (version & 0x8000);
    return false;
}

static bool find_symbol(Elf *elf, const char *function, GElf_Sym *symbol) {
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        if (!gelf_getshdr(section, &header) || (header.sh_type != SHT_SYMTAB && header.sh_type != SHT_DYNSYM)) continue;
        Elf_Data *symbols = elf_getdata(section, NULL);
        for (int i = 0; gelf_getsym(symbols, i, symbol); i++)
            if (symbol->st_shndx != SHN_UNDEF &&
                g_strcmp0(elf_strptr(elf, header.sh_link, symbol->st_name), function) == 0 &&
                !(header.sh_type == SHT_DYNSYM && is_hidden_version(elf, i)))
                return true;
    }
    return false;
}

static bool offset_in_elf(Elf *elf, const char *function, __u64 *offset, GError **error) {
    GElf_Sym symbol;
    GElf_Shdr section;
    if (elf_kind(elf) != ELF_K_ELF) return fail(error, "it is not an ELF file");
    if (!find_symbol(elf, function, &symbol)) return fail(error, "it defines no symbol '%s'", function);
    if (GELF_ST_TYPE(symbol.st_info) == STT_GNU_IFUNC)
        return fail(error, "'%s' only chooses an implementation when the program starts; name that one", function);
    if (GELF_ST_TYPE(symbol.st_info) != STT_FUNC || !gelf_getshdr(elf_getscn(elf, symbol.st_shndx), &section))
        return fail(error, "'%s' is not a function", function);
    *offset = symbol.st_value - section.sh_addr + section.sh_offset;
    return true;
}

static bool locate_function(const char *place, Event *event, GError **error) {
    const char *colon = strrchr(place, ':');
    if (!colon) return fail(error, "a uprobe is written uprobe:FILE:FUNCTION");
    g_autofree char *path = g_strndup(place, colon - place);
    event->probed = g_canonicalize_filename(path, NULL);
    const int file = open(event->probed, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file < 0) return fail_errno(error, "%s", path);
    elf_version(EV_CURRENT);
    Elf *elf = elf_begin(file, ELF_C_READ_MMAP, NULL);
    const bool found = offset_in_elf(elf, colon + 1, &event->attr.probe_offset, error);
    if (!found) g_prefix_error(error, "%s: ", path);
    elf_end(elf);
    close(file);
    return found;
}

static bool encode_watch(const char *place, Event *event, GError **error) {
    char *rest;
    event->attr.type = PERF_TYPE_BREAKPOINT;
    event->attr.bp_addr = g_ascii_strtoull(place, &rest, 0);
    const uint64_t bytes = *rest == '/' ? g_ascii_strtoull(rest + 1, &rest, 10) : 0;
    const char *access = *rest == ':' ? rest + 1 : *rest ? "" : "rw";
    if (rest == place || !*access || access[strspn(access, "rwx")])
        return fail(error, "a watched address is written mem:ADDRESS[/BYTES][:rwx]");
    event->attr.bp_type = (strchr(access, 'r') ? HW_BREAKPOINT_R : 0) | (strchr(access, 'w') ? HW_BREAKPOINT_W : 0) |
                          (strchr(access, 'x') ? HW_BREAKPOINT_X : 0);
    event->attr.bp_len = bytes ?: strchr(access, 'x') ? sizeof(long) : HW_BREAKPOINT_LEN_4;
    return true;
}

bool probe_encode(Pmus *pmus, const char *name, Event *event, GError **error) {
    const char *place = strchr(name, ':') + 1;
    if (*name == 'm') return encode_watch(place, event, error);
    if (*name == 'k') event->probed = g_strdup(place);
    if (*name == 'u' && !locate_function(place, event, error)) return false;
    event->attr.config1 = (uintptr_t)event->probed;
    g_autoptr(GPtrArray) found = pmus_named(pmus, *name == 'k' ? "kprobe" : "uprobe");
    if (!found->len) {
        event_refuse(event, COUNT_NOT_SUPPORTED, "this kernel was built without such probes");
        return true;
    }
    const Pmu *pmu = found->pdata[0];
    event->attr.type = pmu->type;
    return !g_str_has_prefix(name + 1, "ret") || pmu_set_term(pmu, "retprobe", 1, &event->attr, error);
}

const char *tracepoint_directory(void) {
    static const char *const mounts[] = {"/sys/kernel/tracing/events", "/sys/kernel/debug/tracing/events"};
    bool refused = false;
    for (size_t i = 0; i < G_N_ELEMENTS(mounts); i++) {
        g_autofree char *path = sysroot_path("%s", mounts[i]);
        if (access(path, R_OK) == 0) return mounts[i];
        refused |= errno == EACCES;
    }
    errno = refused ? EACCES : ENOENT;
    return NULL;
}

static void add_tracepoints(const char *directory, const char *system, const char *pattern, GPtrArray *events) {
    g_autoptr(GPtrArray) names = sysroot_list("%s/%s", directory, system);
    FOR_EACH (const char, name, names) {
        if (fnmatch(pattern, name, 0) != 0) continue;
        const int64_t id = sysroot_read_integer(UNKNOWN, "%s/%s/%s/id", directory, system, name);
        if (id == UNKNOWN) continue;
        g_autofree char *whole = g_strjoin(":", system, name, NULL);
        Event *event = event_create(whole);
        event->attr = (struct perf_event_attr){.type = PERF_TYPE_TRACEPOINT, .config = id};
        g_ptr_array_add(events, event);
    }
}

void tracepoints_find(const char *pattern, GPtrArray *events) {
    const char *directory = tracepoint_directory();
    if (!directory) {
        const bool refused = errno == EACCES;
        Event *event = event_create(pattern);
        event->attr.type = PERF_TYPE_TRACEPOINT;
        event_refuse(event, refused ? COUNT_NOT_PERMITTED : COUNT_NOT_SUPPORTED,
                     refused ? "this user may not read /sys/kernel/tracing"
                             : "tracefs is not mounted on /sys/kernel/tracing");
        g_ptr_array_add(events, event);
        return;
    }
    g_auto(GStrv) halves = g_strsplit(pattern, ":", 2);
    g_autoptr(GPtrArray) systems = sysroot_list("%s", directory);
    FOR_EACH (const char, system, systems)
        if (fnmatch(halves[0], system, 0) == 0) add_tracepoints(directory, system, halves[1], events);
}
