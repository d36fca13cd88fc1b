/* cause: process-spawning. A shell and cut are started to read each counter; fixed, the file is read directly.
 * After https://github.com/pdufault/collectd-exec-file_handles/pull/1 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static long field_by_cut(const char *path, int field) {
    char command[128];
    long value = 0;
    snprintf(command, sizeof command, "cut -f%d %s", field + 1, path);
    FILE *output = popen(command, "r");                         /* HERE */
    if (!output || fscanf(output, "%ld", &value) != 1) exit(1); /* HERE */
    pclose(output);                                             /* HERE */
    return value;
}

static long field_by_read(const char *path, int field) {
    long values[3];
    FILE *file = fopen(path, "r");
    if (!file || fscanf(file, "%ld %ld %ld", values, values + 1, values + 2) != 3) exit(1);
    fclose(file);
    return values[field];
}

int main(int argc, char **argv) {
    int fixed = argc > 1 && !strcmp(argv[1], "fixed");
    char path[] = "/tmp/countersXXXXXX";
    int counters = mkstemp(path);
    if (counters < 0) return 1;
    double averages[3] = {0};
    for (int tick = 0; tick < 220; tick++) {
        lseek(counters, 0, SEEK_SET);
        dprintf(counters, "%d\t%d\t%d\n", 1000 + tick * 37 % 900, 10 + tick % 50, 65536);
        for (int field = 0; field < 3; field++)
            averages[field] += 0.1 * ((fixed ? field_by_read : field_by_cut)(path, field) - averages[field]);
    }
    unlink(path);
    printf("%.1f used, %.1f free of %.0f\n", averages[0], averages[1], averages[2]);
    return 0;
}
