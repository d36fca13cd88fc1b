/* A HotSpot's memory with any of its words changed, walked from each kind of code. An input is a list of changes. */
#include "../support/hotspot_image.h"
#include "fuzz.h"

#include <string.h>

typedef struct {
    uint16_t place, other; /* each counts the words that are not 0 */
    uint8_t kind, byte;
    int16_t value;
} Damage;

static void apply(HotspotImage *image, const GArray *places, const Damage *change) {
    const uint64_t place = g_array_index(places, uint64_t, change->place % places->len);
    const uint64_t other = g_array_index(places, uint64_t, change->other % places->len);
    const uint64_t words[] = {other, image_get(image, other), image_get(image, place) + change->value, change->value};
    if (change->kind % 6 < G_N_ELEMENTS(words))
        image_set(image, place, words[change->kind % 6], 8);
    else
        image_set(image, place + change->byte % 7, change->value, change->kind % 2 + 1);
}

static void walk_from_everywhere(HotspotImage *image) {
    const uint64_t starts[] = {image->interpreter,
                               image->interpreter - 63,
                               image->compiled + AT_SUB,
                               image->compiled + AT_PLAIN,
                               image->compiled + AT_POP,
                               image->stub + 5,
                               image->native};
    for (size_t i = 0; i < G_N_ELEMENTS(starts); i++) {
        image->walk.still = i % 2 == 0;
        const char *text = image_walk(image, image_registers(image, starts[i]), IMAGE_BYTES);
        g_assert_true(*text && g_utf8_validate(text, -1, NULL));
        for (; *text; text++) g_assert_false(g_ascii_iscntrl(*text));
    }
}

void fuzz_hotspot(const GString *input) {
    g_autoptr(HotspotImage) image = image_create(input->len % 2 ? 25 : 17);
    image_call_compiled(image);
    image_call_interpreted(image, image->total, 4);
    image_call_compiled(image);
    image_set(image, image->anchor, image->sp, 8);
    image_call_interpreted(image, image->contains, 0);
    g_autoptr(GArray) places = g_array_new(false, false, sizeof(uint64_t));
    for (uint64_t at = image_address(0); at < image_address(IMAGE_BYTES); at += 8)
        if (image_get(image, at)) g_array_append_val(places, at);
    Damage change;
    for (size_t at = 0; at + sizeof change <= input->len; at += sizeof change) {
        memcpy(&change, input->str + at, sizeof change);
        if (change.kind > 250) walk_from_everywhere(image); /* so that what is cached goes stale */
        apply(image, places, &change);
    }
    walk_from_everywhere(image);
}

void mutate_hotspot(GString *changes, GRand *random) {
    for (int words = 2 * g_rand_int_range(random, 1, 8); words > 0; words--) {
        const uint32_t word = g_rand_int(random);
        g_string_prepend_len(changes, (const char *)&word, sizeof word);
    }
}
