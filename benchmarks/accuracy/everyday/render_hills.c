/* cause: load-imbalance. Each thread gets half of the picture, and one half is mostly sky; fixed, a queue of rows.
 * After https://github.com/Tecla/Rayito/issues/6 */
#include <math.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>

enum { WIDTH = 800, HEIGHT = 600 };
static unsigned char picture[HEIGHT][WIDTH];
static atomic_int next_row;

static float ground(float x, float z) {
    return 0.6f * sinf(0.7f * x) * cosf(0.5f * z) + 0.2f * sinf(1.9f * x + 1.3f * z); /* HERE */
}

static unsigned char trace(float dx, float dy) {
    for (float t = 1; t < 40; t += 0.03f) { /* HERE */
        float y = 2 + t * dy;
        if (y > 1 && dy > 0) break;
        if (y < ground(t * dx, t)) return 110 + 90 * y - t / 2; /* HERE */
    }
    return 220 + 30 * dy;
}

static void render_row(int y) {
    float dy = 0.48f - (float)y / HEIGHT;
    for (int x = 0; x < WIDTH; x++) picture[y][x] = trace((float)x / WIDTH - 0.5f, dy); /* HERE */
}

static void *render_band(void *first) {
    for (int y = *(int *)first; y < *(int *)first + HEIGHT / 2; y++) render_row(y); /* HERE */
    return NULL;
}

static void *render_queue(void *unused) {
    for (int y; (y = next_row++) < HEIGHT;) render_row(y);
    return unused;
}

int main(int argc, char **argv) {
    int fixed = argc > 1 && !strcmp(argv[1], "fixed");
    int first_rows[2] = {0, HEIGHT / 2};
    pthread_t threads[2];
    for (int i = 0; i < 2; i++)
        if (pthread_create(&threads[i], NULL, fixed ? render_queue : render_band, &first_rows[i])) return 1;
    for (int i = 0; i < 2; i++) pthread_join(threads[i], NULL);
    unsigned checksum = 0;
    for (int y = 0; y < HEIGHT; y++)
        for (int x = 0; x < WIDTH; x++) checksum = checksum * 31 + picture[y][x];
    printf("%08x\n", checksum);
    return 0;
}
