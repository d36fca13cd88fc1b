/* cause: repeated-work. The transform works out the same sines and cosines for every frame; fixed, a table.
 * After https://github.com/ggml-org/whisper.cpp/pull/1142 */
#include <math.h>
#include <stdio.h>
#include <string.h>

enum { FRAME = 400, HOP = 160, RATE = 16000, SECONDS = 100 };

static float audio[RATE * SECONDS], cosines[FRAME], sines[FRAME];
static int fixed;

static void rotation(int step, int n, float *c, float *s) {
    int turn = step % n * (FRAME / n);
    *c = fixed ? cosines[turn] : cos(2 * M_PI * turn / FRAME); /* HERE */
    *s = fixed ? sines[turn] : sin(2 * M_PI * turn / FRAME);   /* HERE */
}

static void transform(const float *in, int stride, int n, float *re, float *im) {
    float c, s;
    if (n % 2) {
        for (int k = 0; k < n; k++) {
            re[k] = im[k] = 0;
            for (int t = 0; t < n; t++) {
                rotation(k * t, n, &c, &s); /* HERE */
                re[k] += in[t * stride] * c;
                im[k] -= in[t * stride] * s;
            }
        }
        return;
    }
    int half = n / 2;
    transform(in, stride * 2, half, re, im);
    transform(in + stride, stride * 2, half, re + half, im + half);
    for (int k = 0; k < half; k++) {
        rotation(k, n, &c, &s); /* HERE */
        float odd_re = c * re[half + k] + s * im[half + k], odd_im = c * im[half + k] - s * re[half + k];
        re[half + k] = re[k] - odd_re;
        im[half + k] = im[k] - odd_im;
        re[k] += odd_re;
        im[k] += odd_im;
    }
}

int main(int argc, char **argv) {
    fixed = argc > 1 && !strcmp(argv[1], "fixed");
    for (int i = 0; i < FRAME; i++) {
        cosines[i] = cos(2 * M_PI * i / FRAME);
        sines[i] = sin(2 * M_PI * i / FRAME);
    }
    for (int i = 0; i < RATE * SECONDS; i++) audio[i] = i % (30 + i / RATE) / 100.0f - 0.4f;
    double bands[4] = {0};
    for (int start = 0; start + FRAME <= RATE * SECONDS; start += HOP) {
        float re[FRAME], im[FRAME];
        transform(audio + start, 1, FRAME, re, im);
        for (int k = 0; k < FRAME / 2; k++) bands[k / 50] += re[k] * re[k] + im[k] * im[k];
    }
    for (int band = 0; band < 4; band++) printf("band %d: %.2f dB\n", band, 10 * log10(bands[band]));
}
