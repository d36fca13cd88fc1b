/* cause: quadratic. sscanf measures all the rest of the text for each point; fixed, strtof.
 * After https://github.com/biojppm/rapidyaml/issues/40 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct point {
    float x, y, z;
};

static char *export_scan(int count) {
    char *text = malloc((size_t)count * 40 + 1), *end = text;
    if (!text) exit(1);
    for (int i = 0; i < count; i++)
        end += sprintf(end, "%.3f %.3f %.3f\n", i % 400 * 0.125, i / 400 * 0.125, i * 37 % 1000 * 0.004);
    return text;
}

static int scan_point(const char *text, struct point *p) {
    int used = 0;
    return sscanf(text, "%f %f %f%n", &p->x, &p->y, &p->z, &used) == 3 ? used : 0; /* HERE */
}

static int convert_point(const char *text, struct point *p) {
    char *end;
    p->x = strtof(text, &end);
    p->y = strtof(end, &end);
    p->z = strtof(end, &end);
    return end - text;
}

int main(int argc, char **argv) {
    int fixed = argc > 1 && !strcmp(argv[1], "fixed");
    char *text = export_scan(100000);
    struct point p, highest = {0};
    int count = 0, used;
    for (char *at = text; (used = fixed ? convert_point(at, &p) : scan_point(at, &p)); at += used) { /* HERE */
        if (p.z > highest.z) highest = p;
        count++;
    }
    printf("%d points, the highest at %.3f %.3f %.3f\n", count, highest.x, highest.y, highest.z);
    free(text);
    return 0;
}
