/* A Node process whose heap, code and stack hold anything. Random memory would fail the first check, so the input is a
 * list of changes to a sound image. */
#include "../support/v8_image.h"
#include "fuzz.h"

typedef struct {
    uint16_t word;
    uint8_t kind, unused;
    uint32_t value;
} Damage;

static void build_stack(V8Image *image, int innermost) {
    v8_image_interpret(image, &image->outer, 6);
    v8_image_run(image, &image->includes, (uintptr_t)image_includes);
    v8_image_run(image, &image->outer, image->optimised + 40);
    v8_image_interpret(image, &image->anonymous, 2);
    v8_image_run(image, &image->inner, image->baseline + 20);
    const uint64_t callees[] = {(uintptr_t)image_load, (uintptr_t)image_handler, image->optimised, image->regexp};
    v8_image_call(image, callees[innermost % G_N_ELEMENTS(callees)]);
}

static void apply(V8Image *image, Damage damage) {
    uint64_t *heap = v8_image_field(image, V8_IMAGE_BASE + 1, 0);
    const size_t heap_words = image->used / sizeof *heap;
    uint64_t *word = damage.kind & 0xc0 ? &heap[damage.word % heap_words]
                                        : &image->stack[V8_IMAGE_STACK_WORDS - 1 - damage.word % 40];
    switch (damage.kind % 6) {
    case 0: *word = (uint64_t)damage.value << 32; break;
    case 1: *word = V8_IMAGE_BASE + damage.value % heap_words / 2 * 16 + 1; break;
    case 2: *word = heap[damage.value % heap_words]; break;
    case 3: *word ^= UINT64_C(1) << damage.value % 64; break;
    case 4: *word += (int8_t)damage.value * UINT64_C(8); break;
    default: *word = damage.value * UINT64_C(0x9e3779b97f4a7c15);
    }
}

/* The second walk has what the first one kept. */
void fuzz_v8(const GString *input) {
    g_autoptr(V8Image) image = v8_image_create((uint8_t)input->str[0] % V8_IMAGE_VERSIONS);
    build_stack(image, (uint8_t)input->str[0] / V8_IMAGE_VERSIONS);
    const size_t count = input->len / sizeof(Damage);
    for (size_t i = 1; i < count; i++) {
        Damage damage;
        memcpy(&damage, input->str + i * sizeof damage, sizeof damage);
        apply(image, damage);
        if (i != count - 1 && i != count * 3 / 4) continue;
        g_autofree char *frames = v8_image_walk(image);
        g_assert_true(image->walk.depth > 0 && g_utf8_validate(frames, -1, NULL));
    }
}
