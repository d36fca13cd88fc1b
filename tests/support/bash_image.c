#include "bash_image.h"

#include <string.h>

#define WORDS(image, ...) add(image, (uint64_t[]){__VA_ARGS__}, sizeof((uint64_t[]){__VA_ARGS__}))

enum { SIMPLE = 4, GROUP = 9, ELEMENT_BYTES = 24 };

static uint64_t add(BashImage *image, const void *bytes, size_t count) {
    memcpy(image->bytes + image->used, bytes, count);
    const uint64_t address = BASH_IMAGE_START + image->used;
    image->used += (count + 7) / 8 * 8;
    return address;
}

static uint64_t add_text(BashImage *image, const char *text) {
    return add(image, text, strlen(text) + 1);
}

/* Returns its entry in a chain of the hash table. */
static uint64_t add_array(BashImage *image, uint64_t next, const char *name, const char *inner, const char *outer) {
    const uint64_t first = add_text(image, inner), second = add_text(image, outer), key = add_text(image, name);
    const uint64_t head = BASH_IMAGE_START + image->used;
    WORDS(image, -1, 0, head + ELEMENT_BYTES, 0, first, head + 2 * ELEMENT_BYTES, 1, second, head);
    image->innermost_function = head + ELEMENT_BYTES;
    const uint64_t array = WORDS(image, 1, 2, head), variable = WORDS(image, key, array);
    return WORDS(image, next, key, variable);
}

static size_t read_image(void *context, uint64_t address, void *bytes, size_t count) {
    const FileBytes rest = file_bytes_from((FileBytes){context, BASH_IMAGE_BYTES}, address - BASH_IMAGE_START);
    if (rest.size) memcpy(bytes, rest.bytes, MIN(count, rest.size));
    return MIN(count, rest.size);
}

BashImage *bash_image_create(void) {
    BashImage *image = g_new0(BashImage, 1);
    uint64_t chain = add_array(image, 0, "BASH_LINENO", "30", "0");
    chain = add_array(image, chain, "BASH_SOURCE", "lib.sh", "run.sh");
    chain = add_array(image, chain, "FUNCNAME", "build", "main");
    const uint64_t bucket = WORDS(image, chain), table = WORDS(image, bucket, 1);
    const uint64_t line = WORDS(image, UINT64_C(9) << 32, 0), simple = WORDS(image, SIMPLE, 0, 0, line);
    const uint64_t inner = WORDS(image, 0, simple), script = add_text(image, "run.sh");
    const uint64_t values[] = {[BASH_LINE] = 2,
                               [BASH_LAST_SIMPLE] = 5,
                               [BASH_STREAMS] = WORDS(image, 0, 0, script, 0, 0, 0, 7),
                               [BASH_INPUT_NAME] = add_text(image, "eval"),
                               [BASH_VARIABLES] = WORDS(image, 0, 0, 0, 0, table),
                               [BASH_CURRENT_COMMAND] = WORDS(image, GROUP, 0, 0, inner)};
    for (size_t i = 0; i < BASH_GLOBALS; i++) image->binary.globals[i] = WORDS(image, values[i]);
    image->binary.array_head = 16;
    image->process.memory = (RemoteMemory){read_image, image->bytes};
    image->shell = (Shell){&image->binary, &image->process};
    return image;
}
