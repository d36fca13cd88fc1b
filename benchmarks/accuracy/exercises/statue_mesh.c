/* cause: syscalls. A model is loaded with one pread for each 50-byte facet; fixed, with one for a thousand. */
#include "../support.h"

#include <unistd.h>

enum { FACETS = 40000, MOST = 1000 };

struct __attribute__((packed)) facet {
    int32_t normal[3], corners[3][3];
    uint16_t colour;
};

static FILE *export_model(void) {
    FILE *file = tmpfile();
    if (!file) abort();
    for (int i = 0; i < FACETS; i++) {
        struct facet facet = {.normal = {0, 0, 1}, .colour = i};
        for (int k = 0; k < 9; k++) facet.corners[k / 3][k % 3] = random_below(1000);
        fwrite(&facet, sizeof facet, 1, file);
    }
    if (fflush(file)) abort();
    return file;
}

static int shadow(const struct facet *f) {
    return abs((f->corners[1][0] - f->corners[0][0]) * (f->corners[2][1] - f->corners[0][1]) -
               (f->corners[2][0] - f->corners[0][0]) * (f->corners[1][1] - f->corners[0][1]));
}

NOINLINE static uint64_t survey(int model, size_t count) {
    static struct facet facets[MOST];
    const ssize_t bytes = count * sizeof *facets;
    uint64_t area = 0;
    for (size_t first = 0; first < FACETS; first += count) {
        if (pread(model, facets, bytes, first * sizeof *facets) != bytes) abort(); /* HERE */
        for (size_t i = 0; i < count; i++) area += shadow(&facets[i]);
    }
    return area;
}

int main(int argc, char **argv) {
    FILE *model = export_model();
    uint64_t total = 0;
    const int rounds = 32;
    for (int round = 0; round < rounds; round++) total += survey(fileno(model), wants_fix(argc, argv) ? MOST : 1);
    fclose(model);
    print_result(total);
}
