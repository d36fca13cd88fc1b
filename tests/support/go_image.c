#include "go_image.h"

#include "runtimes/stack_walk.h"

#include <glib/gstdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { BUILD_INFO = 0x300, MODULE_DATA = 0x400, INLINE_TREE = 0x600, BSS = 0x700, TEXT = 0x800, TABLE = 0x1000 };
enum { NAMES = 0x100, UNITS = 0x400, FILES = 0x440, VALUES = 0x500, FUNCTIONS = 0x700, HEAP = 0x2000 };
enum { FRAME_BYTES = 32, TOP = 1, SWITCH = 2, PARKED = 4, COPIED_BYTES = 256 };

static const char *const files[] = {"/opt/go/src/runtime/proc.go", "/home/me/app/main.go"};

static const struct {
    const char *name;
    uint8_t flags;
} functions[] = {
    {"runtime.main"},
    {"runtime.goexit", TOP},
    {"runtime.mstart", TOP},
    {"runtime.mcall", SWITCH},
    {"runtime.systemstack", SWITCH},
    {"runtime.systemstack_switch"},
    {"runtime.morestack", SWITCH},
    {"runtime.newstack"},
    {"runtime.goschedImpl"},
    {"runtime.gcDrain"},
    {"runtime.gcBgMarkWorker"},
    {"runtime.netpoll"},
    {"runtime.stopm"},
    {"runtime.gopark"},
    {"runtime.chanrecv"},
    {"time.Sleep"},
    {"internal/poll.(*FD).Accept"},
    {"os/signal.loop"},
    {"main.main"},
    {"main.work"},
    {"main.Map[go.shape.[]int]"},
};

void go_image_set(GoImage *image, uint64_t address, uint64_t value, size_t bytes) {
    memcpy(image->bytes + (address - GO_IMAGE_START), &value, bytes);
}

static uint64_t get(const GoImage *image, uint64_t address) {
    uint64_t word;
    memcpy(&word, image->bytes + (address - GO_IMAGE_START), sizeof word);
    return word;
}

static uint64_t allocate(GoImage *image, size_t bytes) {
    g_assert_cmpuint(image->used + bytes, <=, GO_IMAGE_BYTES);
    return GO_IMAGE_START + (image->used += bytes) - bytes;
}

static void write_elf(GoImage *image) {
    extern const Elf64_Ehdr __ehdr_start;
    static const char names[] = "\0.go.buildinfo\0.noptrdata\0.gopclntab";
    struct {
        Elf64_Ehdr header;
        Elf64_Phdr segment;
        Elf64_Shdr sections[5];
        char names[sizeof names];
    } elf = {__ehdr_start,
             {PT_LOAD, PF_R | PF_X, 0, GO_IMAGE_START, 0, GO_IMAGE_BYTES, GO_IMAGE_BYTES},
             {{0},
              {1, SHT_PROGBITS, SHF_ALLOC, GO_IMAGE_START + BUILD_INFO, BUILD_INFO, 0x100},
              {15, SHT_PROGBITS, SHF_ALLOC, GO_IMAGE_START + MODULE_DATA, MODULE_DATA, 0x200},
              {26, SHT_PROGBITS, SHF_ALLOC, GO_IMAGE_START + TABLE, TABLE, HEAP - TABLE},
              {0, SHT_STRTAB, 0, 0, offsetof(typeof(elf), names), sizeof names}}};
    memcpy(elf.names, names, sizeof names);
    elf.header.e_type = ET_EXEC;
    elf.header.e_phoff = offsetof(typeof(elf), segment);
    elf.header.e_shoff = offsetof(typeof(elf), sections);
    elf.header.e_phnum = 1;
    elf.header.e_shnum = 5;
    elf.header.e_shstrndx = 4;
    memcpy(image->bytes, &elf, sizeof elf);
}

static uint32_t append(uint8_t *area, uint32_t *used, const void *bytes, size_t count) {
    memcpy(area + *used, bytes, count);
    return (*used += count) - count;
}

/* One value for each half of a function. Both are small, and the second is the larger or the same. */
static uint32_t append_values(uint8_t *area, uint32_t *used, int first, int second) {
    const uint8_t half = GO_FUNCTION_BYTES / 2;
    if (first == second) return append(area, used, (uint8_t[]){2 * (first + 1), GO_FUNCTION_BYTES, 0}, 3);
    return append(area, used, (uint8_t[]){2 * (first + 1), half, 2 * (second - first), half, 0}, 5);
}

static void write_table(GoImage *image, bool is_old) {
    uint8_t *table = image->bytes + TABLE;
    uint32_t names = 1, values = 1, paths = 0, records = 8 * (G_N_ELEMENTS(functions) + 1);
    const uint64_t header[] = {
        0x08010000fffffff1 - is_old, G_N_ELEMENTS(functions), 2, 0, NAMES, UNITS, FILES, VALUES, FUNCTIONS};
    memcpy(table, header, sizeof header);
    for (size_t i = 0; i < G_N_ELEMENTS(files); i++)
        memcpy(table + UNITS + 4 * i, &(uint32_t){append(table + FILES, &paths, files[i], strlen(files[i]) + 1)}, 4);
    const uint32_t helper = append(table + NAMES, &names, "main.helper", sizeof "main.helper");
    memcpy(image->bytes + INLINE_TREE + (is_old ? 12 : 4), (uint32_t[]){helper, 8}, 8);
    for (uint32_t i = 0; i <= G_N_ELEMENTS(functions); i++) {
        memcpy(table + FUNCTIONS + 8 * i, (uint32_t[]){i * GO_FUNCTION_BYTES, records}, 8);
        if (i == G_N_ELEMENTS(functions)) break;
        const char *name = functions[i].name;
        const bool is_main = g_str_has_prefix(name, "main."), inlines = g_str_equal(name, "main.work");
        const uint32_t record[] = {i * GO_FUNCTION_BYTES,
                                   append(table + NAMES, &names, name, strlen(name) + 1),
                                   0,
                                   0,
                                   append_values(table + VALUES, &values, FRAME_BYTES, FRAME_BYTES),
                                   append_values(table + VALUES, &values, is_main, is_main),
                                   append_values(table + VALUES, &values, 10, 20),
                                   inlines ? 3 : 0,
                                   0,
                                   0};
        append(table + FUNCTIONS, &records, record, sizeof record - 4 * is_old);
        append(table + FUNCTIONS, &records, (uint8_t[]){0, functions[i].flags, 0, inlines ? 4 : 0}, 4);
        const uint32_t data[] = {0, 0, append_values(table + VALUES, &values, -1, 0), -1, -1, -1, 0};
        if (inlines) append(table + FUNCTIONS, &records, data, sizeof data);
    }
}

static void write_module_data(GoImage *image, bool is_old) {
    uint64_t words[48] = {[0] = TABLE, [1] = TABLE + NAMES, [22] = TEXT, [28] = BSS, [29] = TEXT};
    words[is_old ? 38 : 40] = INLINE_TREE;
    for (size_t i = 0; i < G_N_ELEMENTS(words); i++) words[i] += GO_IMAGE_START;
    memcpy(image->bytes + MODULE_DATA, words, sizeof words);
}

GoImage *go_image_create(const char *version) {
    GoImage *image = g_new0(GoImage, 1);
    write_elf(image);
    write_table(image, g_str_equal(version, "go1.19"));
    write_module_data(image, g_str_equal(version, "go1.19"));
    memcpy(image->bytes + BUILD_INFO, "\xff Go buildinf:\x08\x02", 16);
    sprintf((char *)image->bytes + BUILD_INFO + 32, "%c%s\nmod\tapp\t(devel)\n", (int)strlen(version), version);
    image->used = HEAP;
    image->list = GO_IMAGE_START + BSS + 64;
    go_image_set(image, image->list, allocate(image, 128), 8);
    go_image_set(image, image->list + 16, 16, 8);
    go_image_set(image, (image->thread = allocate(image, 256)) + GO_M_TID, GO_TID, 8);
    image->text = g_string_new(NULL);
    return image;
}

void go_image_destroy(GoImage *image) {
    if (image->state) go_runtime.detach(image->state);
    if (image->learnt) go_runtime.forget(image->learnt);
    space_destroy(image->space);
    modules_destroy(image->process.modules);
    if (image->path) g_unlink(image->path);
    g_string_free(image->text, true);
    g_free(image->path);
    g_free(image->problem);
    g_free(image);
}

uint64_t go_image_code(const char *function) {
    for (size_t i = 0; i < G_N_ELEMENTS(functions); i++)
        if (g_str_equal(functions[i].name + (g_str_has_prefix(functions[i].name, "runtime.") ? strlen("runtime.") : 0),
                        function))
            return GO_IMAGE_START + TEXT + i * GO_FUNCTION_BYTES + 8;
    g_error("no function %s", function);
}

Registers go_image_stack(GoImage *image, const char *names) {
    g_auto(GStrv) each = g_strsplit(names, " ", -1);
    const bool pushes = register_roles.link < 0;
    const size_t step = FRAME_BYTES + 8 * pushes, count = g_strv_length(each);
    const uint64_t top = allocate(image, step * count + COPIED_BYTES) + 8;
    for (size_t i = 0; i + 1 < count; i++)
        go_image_set(image, top + i * step + (pushes ? FRAME_BYTES : 0), go_image_code(each[i + 1]), 8);
    Registers registers = {.pc = go_image_code(each[0])};
    register_set(&registers, register_roles.stack_pointer, top);
    return registers;
}

uint64_t go_image_goroutine(GoImage *image, int status, const char *names) {
    const Registers left = go_image_stack(image, names);
    g_auto(GStrv) each = g_strsplit(names, " ", -1);
    const uint64_t g = allocate(image, 320), top = registers_stack_pointer(&left), count = get(image, image->list + 8);
    const uint64_t words[] = {top, g, [6] = status == PARKED ? 0 : image->thread, top, left.pc, g};
    memcpy(image->bytes + (g - GO_IMAGE_START), words, sizeof words);
    go_image_set(image, g + GO_G_STATUS, status, 4);
    go_image_set(image, g + 296, go_image_code(each[g_strv_length(each) - 2]), 8);
    if (status != PARKED) go_image_set(image, image->thread + 192, g, 8);
    go_image_set(image, get(image, image->list) + 8 * count, g, 8);
    go_image_set(image, image->list + 8, count + 1, 8);
    return g;
}

static size_t read_image(void *context, uint64_t address, void *bytes, size_t count) {
    const FileBytes rest = file_bytes_from((FileBytes){context, GO_IMAGE_BYTES}, address - GO_IMAGE_START);
    if (rest.size) memcpy(bytes, rest.bytes, MIN(count, rest.size));
    return MIN(count, rest.size);
}

bool go_image_attach(GoImage *image) {
    const int file = g_file_open_tmp(NULL, &image->path, NULL);
    g_assert_cmpint(write(file, image->bytes, GO_IMAGE_BYTES), ==, GO_IMAGE_BYTES);
    close(file);
    image->process = (RuntimeProcess){GO_TID, modules_create(), 0, {read_image, image->bytes}};
    image->space = space_create(image->process.modules, GO_TID);
    space_map(image->space, &(Mapping){.start = GO_IMAGE_START,
                                       .end = GO_IMAGE_START + GO_IMAGE_BYTES,
                                       .protection = PROT_EXEC,
                                       .path = image->path});
    image->learnt = go_runtime.recognise(space_code(image->space, GO_IMAGE_START).module, &image->problem);
    if (image->learnt) image->state = go_runtime.attach(image->learnt, &image->process);
    return image->learnt;
}

const char *go_image_walk(GoImage *image, Registers registers) {
    uint64_t frames[32];
    const uint8_t *stack = image->bytes + (registers_stack_pointer(&registers) - GO_IMAGE_START);
    StackWalk *walk = &image->walk;
    *walk = (StackWalk){.tid = GO_TID,
                        .still = walk->still,
                        .blocked = walk->blocked,
                        .links = walk->links,
                        .link_count = walk->link_count,
                        .frames = frames,
                        .capacity = G_N_ELEMENTS(frames),
                        .unwinder = unwinder_begin(image->space, &registers, stack, COPIED_BYTES)};
    stack_walk_with(&go_runtime, image->state, walk);
    walk->frames = NULL;
    g_string_truncate(image->text, 0);
    for (size_t i = 0; i < walk->depth; i++) {
        const CodeAddress code = space_code(image->space, frames[i]);
        const char *name = code.module ? module_line(code.module, code.offset)->function : NULL;
        g_string_append_printf(image->text, "%s%s", i ? " " : "", name ?: "?");
    }
    g_string_replace(image->text, "runtime.", "", 0);
    return g_string_append(image->text, walk->whole ? "" : " ...")->str;
}
