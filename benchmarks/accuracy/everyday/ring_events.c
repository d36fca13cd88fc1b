/* cause: none. Events are summarised, written through a buffer and synced in four batches.
 * After the fix of https://github.com/Th0rgal/open_oura/pull/17 */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static double variability(unsigned *state) {
    double squares = 0;
    int previous = 800;
    for (int beat = 0; beat < 6000; beat++) {
        *state = *state * 1664525 + 1013904223;
        int interval = 760 + (*state >> 25);
        squares += (interval - previous) * (interval - previous);
        previous = interval;
    }
    return sqrt(squares / 6000);
}

int main(void) {
    char path[] = "/var/tmp/eventsXXXXXX";
    FILE *journal = fdopen(mkstemp(path), "w");
    if (!journal) return 1;
    unlink(path);
    unsigned state = 1;
    for (int event = 1; event <= 100000; event++) {
        fprintf(journal, "%d,%.2f\n", event, variability(&state));
        if (event % 25000 == 0 && (fflush(journal) || fsync(fileno(journal)))) return 1;
    }
    printf("%ld bytes, state %u\n", ftell(journal), state);
    return fclose(journal);
}
