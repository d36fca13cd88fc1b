/* Its line tables are left unread: some compilers offset their addresses for the ELF files that perf inject makes, and
 * nothing says which. */
#include "symbols/jitdump.h"

#include "linux/sysroot.h"

#include <stdio.h>
#include <string.h>

enum { MAGIC = 0x4a695444, CODE_LOAD = 0, CODE_MOVE = 1, MOST_NAME_BYTES = 1024 };

typedef struct {
    uint32_t magic, version, size;
} FileHeader;

typedef struct {
    uint32_t kind, size;
    uint64_t time;
    uint32_t pid, tid;
    uint64_t address;
    union {
        struct {
            uint64_t start, size, index;
            char name[MOST_NAME_BYTES]; /* and then the code */
        } load;
        struct {
            uint64_t from, start, size, index;
        } move;
    };
} Record;

struct Jitdump {
    char *path;
    off_t size, parsed; /* the file's size when last read, and the end of its last whole record */
};

bool path_is_jitdump(const char *path) {
    return g_str_has_suffix(path, ".dump") && g_str_has_prefix(basename(path), "jit-");
}

Jitdump *jitdump_create(const char *path, pid_t pid) {
    Jitdump *dump = g_new0(Jitdump, 1);
    dump->path = g_file_test(path, G_FILE_TEST_EXISTS) ? g_strdup(path) : sysroot_path("/proc/%d/root%s", pid, path);
    return dump;
}

void jitdump_destroy(Jitdump *dump) {
    g_free(dump->path);
    g_free(dump);
}

static void visit_record(Record *record, size_t size, JitdumpVisitor visit, void *context) {
    const size_t fixed = offsetof(Record, load.name);
    if (record->kind == CODE_MOVE && size >= offsetof(Record, move) + sizeof record->move)
        visit(context, (Symbol){NULL, record->move.start, record->move.size}, record->move.from);
    if (record->kind != CODE_LOAD || size <= fixed) return;
    record->load.name[size - fixed - 1] = '\0';
    if (*record->load.name) visit(context, (Symbol){record->load.name, record->load.start, record->load.size}, 0);
}

/* The last record may be half written. */
static bool read_record(Jitdump *dump, FILE *file, JitdumpVisitor visit, void *context) {
    const size_t least = offsetof(Record, pid);
    Record record;
    if (fseeko(file, dump->parsed, SEEK_SET) != 0 || fread(&record, least, 1, file) != 1 || record.size < least ||
        record.size > dump->size - dump->parsed)
        return false;
    const size_t size = least + fread((uint8_t *)&record + least, 1, MIN(record.size, sizeof record) - least, file);
    visit_record(&record, size, visit, context);
    dump->parsed += record.size;
    return true;
}

void jitdump_read_additions(Jitdump *dump, JitdumpVisitor visit, void *context) {
    struct stat status;
    if (stat(dump->path, &status) != 0 || !S_ISREG(status.st_mode) || status.st_size == dump->size) return;
    FILE *file = fopen(dump->path, "re");
    if (!file) return;
    dump->size = status.st_size;
    FileHeader header;
    if (!dump->parsed && fread(&header, sizeof header, 1, file) == 1 && header.magic == MAGIC)
        dump->parsed = header.size;
    while (dump->parsed && read_record(dump, file, visit, context)) continue;
    fclose(file);
}
