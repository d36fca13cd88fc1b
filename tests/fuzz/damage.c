#include "fuzz.h"

#include <string.h>

typedef struct {
    uint16_t place, other; /* each counts the words that are not 0 */
    uint8_t kind, byte;
    int16_t value;
} Damage;

void damage_image(uint8_t *bytes, size_t size, uint64_t start, const GString *changes) {
    g_autoptr(GArray) places = g_array_new(false, false, sizeof(size_t));
    for (size_t at = 0; at + 8 <= size; at += 8)
        if (memcmp(bytes + at, &(uint64_t){0}, 8) != 0) g_array_append_val(places, at);
    Damage change;
    for (size_t at = 0; at + sizeof change <= changes->len; at += sizeof change) {
        memcpy(&change, changes->str + at, sizeof change);
        uint8_t *place = bytes + g_array_index(places, size_t, change.place % places->len);
        const size_t other = g_array_index(places, size_t, change.other % places->len);
        uint64_t words[] = {start + other, 0, 0, change.value};
        memcpy(&words[1], bytes + other, 8);
        memcpy(&words[2], place, 8);
        words[2] += change.value;
        if (change.kind % 6 < G_N_ELEMENTS(words))
            memcpy(place, &words[change.kind % 6], 8);
        else
            memcpy(place + change.byte % 7, &change.value, change.kind % 2 + 1);
    }
}
