/* cause: load-imbalance. The finer meshes all fall to the second thread; fixed, each takes the next that is left.
 * After https://github.com/JuliaFolds2/ChunkSplitters.jl/issues/8 */
#include <math.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>

enum { MESHES = 200 };

static double volumes[MESHES];
static atomic_int left = MESHES;

static double integrate(int side) {
    double sum = 0, h = 1.0 / side;
    for (int i = 0; i < side; i++)
        for (int j = 0; j < side; j++)
            for (int k = 0; k < side; k++)                        /* HERE */
                sum += sqrt(1 + (i * i + j * j + k * k) * h * h); /* HERE */
    return sum * h * h * h;
}

static void *fixed_range(void *first) {
    for (int n = *(int *)first; n < *(int *)first + MESHES / 2; n++) volumes[n] = integrate(n + 2); /* HERE */
    return NULL;
}

static void *next_free(void *unused) {
    for (int n; (n = --left) >= 0;) volumes[n] = integrate(n + 2);
    return unused;
}

int main(int argc, char **argv) {
    int fixed = argc > 1 && !strcmp(argv[1], "fixed"), firsts[] = {0, MESHES / 2};
    pthread_t threads[2];
    for (int t = 0; t < 2; t++) pthread_create(&threads[t], NULL, fixed ? next_free : fixed_range, &firsts[t]);
    for (int t = 0; t < 2; t++) pthread_join(threads[t], NULL); /* HERE */
    for (int n = 24; n < MESHES; n *= 2) printf("%d %.8f\n", n + 2, volumes[n]);
    return 0;
}
