/* cause: bad-hash. The hash adds the key's fields, so few buckets are used; fixed, they are mixed.
 * After https://github.com/libass/libass/pull/27 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { BUCKETS = 65536 };

struct glyph {
    unsigned code, size, shift_x, shift_y;
    int advance;
    struct glyph *next;
};

static struct glyph *buckets[BUCKETS];
static int fixed, rendered;

static unsigned hash(unsigned code, unsigned size, unsigned x, unsigned y) {
    if (fixed) return (((code * 64 + size) * 64 + x * 8 + y) * 2654435761U) >> 16;
    return (code + size + x + y) % BUCKETS;
}

static const struct glyph *fetch(unsigned code, unsigned size, unsigned x, unsigned y) {
    struct glyph **bucket = &buckets[hash(code, size, x, y)];
    for (struct glyph *g = *bucket; g; g = g->next)                                             /* HERE */
        if (g->code == code && g->size == size && g->shift_x == x && g->shift_y == y) return g; /* HERE */
    struct glyph *made = malloc(sizeof *made);
    if (!made) exit(1);
    *made = (struct glyph){code, size, x, y, size * (20 + code % 23) / 8, *bucket};
    rendered++;
    return *bucket = made;
}

int main(int argc, char **argv) {
    fixed = argc > 1 && !strcmp(argv[1], "fixed");
    long width = 0;
    for (unsigned line = 0; line < 2100; line++) {
        char text[96];
        snprintf(text, sizeof text, "Scene %u: Why did the quick fox jump over %x lazy dogs?", line / 9, line * 77);
        unsigned pen = line % 7;
        for (const char *c = text; *c; c++) pen += fetch(*c, 18 + line % 23, pen % 8, line / 23 % 8)->advance;
        width += pen;
    }
    printf("%d glyphs, width %ld\n", rendered, width);
    return 0;
}
