#include "symbols/perf_map.h"

#include "linux/sysroot.h"
#include "symbols/jitdump.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

typedef struct {
    uint64_t start, end; /* of the part that no later entry covers */
    Symbol function;
} Piece;

struct PerfMap {
    char *path;
    off_t size, parsed; /* the file's size when last read, and the end of its last whole line */
    GTree *pieces;
    GStringChunk *names;
    Jitdump *dump; /* or NULL */
};

/* A process in a container writes to its own /tmp, under the id that it has there. */
static char *path_for(pid_t pid) {
    g_autofree char *status = sysroot_read("/proc/%d/status", pid);
    char *ids = status ? strstr(status, "\nNSpid:\t") : NULL;
    if (ids) *strchrnul(ids + 1, '\n') = '\0';
    const pid_t own_id = ids ? atoi(strrchr(ids, '\t')) : pid;
    g_autofree char *its_tmp = sysroot_path("/proc/%d/root/tmp", pid);
    struct stat ours, theirs;
    const bool is_apart = stat(its_tmp, &theirs) == 0 &&
                          (stat("/tmp", &ours) != 0 || ours.st_dev != theirs.st_dev || ours.st_ino != theirs.st_ino);
    return g_strdup_printf("%s/perf-%d.map", is_apart ? its_tmp : "/tmp", own_id);
}

/* Pieces never overlap, so any that overlaps the key counts as equal to it. */
static int compare_pieces(const void *a, const void *b, G_GNUC_UNUSED void *unused) {
    const Piece *first = a, *second = b;
    return (first->start >= second->end) - (first->end <= second->start);
}

PerfMap *perf_map_create(pid_t pid) {
    PerfMap *map = g_new0(PerfMap, 1);
    map->path = path_for(pid);
    map->pieces = g_tree_new_full(compare_pieces, NULL, g_free, NULL);
    map->names = g_string_chunk_new(4 * KIB);
    return map;
}

void perf_map_destroy(PerfMap *map) {
    g_tree_unref(map->pieces);
    g_string_chunk_free(map->names);
    g_clear_pointer(&map->dump, jitdump_destroy);
    g_free(map->path);
    g_free(map);
}

void perf_map_add_jitdump(PerfMap *map, const char *path, pid_t pid) {
    if (!map->dump) map->dump = jitdump_create(path, pid);
}

static void insert_piece(PerfMap *map, Piece piece) {
    if (piece.start >= piece.end) return;
    Piece *copy = g_memdup2(&piece, sizeof piece);
    g_tree_insert(map->pieces, copy, copy);
}

static void add_function(PerfMap *map, Symbol function) {
    const Piece piece = {function.start, function.start + function.size, function};
    for (const Piece *overlapped; (overlapped = g_tree_lookup(map->pieces, &piece));) {
        const Piece old = *overlapped;
        g_tree_remove(map->pieces, &old);
        insert_piece(map, (Piece){old.start, piece.start, old.function});
        insert_piece(map, (Piece){piece.end, old.end, old.function});
    }
    insert_piece(map, piece);
}

static void parse_line(PerfMap *map, char *line) {
    char *size_at, *name_at;
    const uint64_t start = g_ascii_strtoull(line, &size_at, 16), size = g_ascii_strtoull(size_at, &name_at, 16);
    if (!g_ascii_isspace(*size_at) || !g_ascii_isspace(*name_at) || start + size <= start) return;
    if (*g_strstrip(name_at))
        add_function(map, (Symbol){g_string_chunk_insert_const(map->names, name_at), start, size});
}

static const Piece *piece_at(const PerfMap *map, uint64_t address) {
    return g_tree_lookup(map->pieces, &(Piece){.start = address, .end = address + 1});
}

static void add_dumped(void *context, Symbol function, uint64_t from) {
    PerfMap *map = context;
    const Piece *moved = function.name ? NULL : piece_at(map, from);
    if (function.start + function.size <= function.start || (!function.name && !moved)) return;
    function.name = moved ? moved->function.name : g_string_chunk_insert_const(map->names, function.name);
    add_function(map, function);
}

/* A last line without its end may be half written, so it is read again when the file grows. */
static void read_additions(PerfMap *map) {
    if (map->dump) jitdump_read_additions(map->dump, add_dumped, map);
    struct stat status;
    if (stat(map->path, &status) != 0 || !S_ISREG(status.st_mode) || status.st_size == map->size) return;
    FILE *file = fopen(map->path, "re");
    if (!file) return;
    if (status.st_size < map->size) map->parsed = 0;
    map->size = status.st_size;
    fseeko(file, map->parsed, SEEK_SET);
    g_autofree char *line = NULL;
    size_t capacity = 0;
    for (ssize_t length; (length = getline(&line, &capacity, file)) > 0;) {
        if (line[length - 1] == '\n') map->parsed = ftello(file);
        parse_line(map, line);
    }
    fclose(file);
}

bool perf_map_find(PerfMap *map, uint64_t address, Symbol *function) {
    read_additions(map);
    const Piece *piece = piece_at(map, address);
    if (piece) *function = piece->function;
    return piece != NULL;
}

const char *perf_map_problem(PerfMap *map) {
    read_additions(map);
    if (g_tree_nnodes(map->pieces)) return NULL;
    g_autofree char *problem = g_strdup_printf("is generated code, and there is no %s to name it", map->path);
    return g_intern_string(problem);
}
