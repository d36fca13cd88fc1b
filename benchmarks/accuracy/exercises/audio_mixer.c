/* cause: split-access. The samples follow a 4-byte header, so every 64-byte load and store straddles two cache
 * lines; the fix pads the header. */
/* flags: -O3 -march=native -ffast-math -g */
#include "../support.h"

enum { SAMPLES = 2048, ROUNDS = 6000000 };
typedef int32_t Block __attribute__((vector_size(64), aligned(4)));

static int32_t *new_track(size_t header) {
    char *file = aligned_alloc(4096, 3 * 4096);
    memcpy(file, (char[]){'P', 'C', 'M', '0'}, 4);
    int32_t *samples = (int32_t *)(file + header);
    for (int i = 0; i < SAMPLES; i++) samples[i] = random_below(30000);
    return samples;
}

NOINLINE static void mix(int32_t *bus, const int32_t *voice, const int32_t *music) {
    Block *out = (Block *)bus;
    const Block *a = (const Block *)voice, *b = (const Block *)music;
#pragma GCC unroll 4
    for (int i = 0; i < SAMPLES / 16; i++) out[i] = (out[i] + a[i] + b[i]) >> 1; /* HERE */
}

int main(int argc, char **argv) {
    size_t header = configured(wants_fix(argc, argv) ? 64 : 4);
    int32_t *bus = new_track(header), *voice = new_track(header), *music = new_track(header);
    for (int round = 0; round < ROUNDS; round++) mix(bus, voice, music);
    uint64_t total = 0;
    for (int i = 0; i < SAMPLES; i++) total += bus[i];
    print_result(total);
}
