/* cause: cache-conflict. Frames are dealt out to 48 track buffers that lie exactly 8 KB apart, and so share one set of
 * the first-level cache; fixed, each buffer is a line longer. */
#include "../support.h"

enum { TRACKS = 48, FRAMES = 2048 };

struct desk {
    int32_t *tracks[TRACKS];
    int32_t trim[TRACKS];
};

static void open_desk(struct desk *desk, size_t capacity) {
    int32_t *pool = allocate_pages(TRACKS * capacity * sizeof *pool, MADV_HUGEPAGE);
    for (int track = 0; track < TRACKS; track++) {
        desk->tracks[track] = pool + track * capacity;
        desk->trim[track] = 200 + random_below(56);
    }
}

NOINLINE static void overdub(const struct desk *desk, const int16_t *packet) {
    for (int frame = 0; frame < FRAMES; frame++)
        for (int track = 0; track < TRACKS; track++)
            desk->tracks[track][frame] += *packet++ * desk->trim[track] >> 8; /* HERE */
}

static uint64_t meter(const struct desk *desk, int frame) {
    uint64_t level = 0;
    for (int track = 0; track < TRACKS; track++) level += abs(desk->tracks[track][frame]);
    return level;
}

int main(int argc, char **argv) {
    static int16_t packet[FRAMES * TRACKS];
    for (int i = 0; i < FRAMES * TRACKS; i++) packet[i] = (int)random_below(8000) - 4000;
    struct desk desk;
    open_desk(&desk, wants_fix(argc, argv) ? FRAMES + 16 : FRAMES);
    uint64_t total = 0;
    const int rounds = 1100;
    for (int round = 0; round < rounds; round++) {
        overdub(&desk, packet);
        total += meter(&desk, round % FRAMES);
    }
    print_result(total);
}
