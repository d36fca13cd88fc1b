/* cause: none. Every pair of series is correlated once, by two threads that get equal parts of the triangle.
 * After the split in https://github.com/JuliaStats/StatsBase.jl/pull/923 */
#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

enum { STATIONS = 1200, DAYS = 2920 };
static float series[STATIONS][DAYS], correlation[STATIONS][STATIONS];

static void standardise(float *values) {
    double mean = 0, squares = 0;
    for (int day = 0; day < DAYS; day++) mean += values[day] / DAYS;
    for (int day = 0; day < DAYS; day++) squares += (values[day] - mean) * (values[day] - mean);
    double length = sqrt(squares);
    for (int day = 0; day < DAYS; day++) values[day] = (values[day] - mean) / length;
}

static void *correlate(void *first) {
    for (int a = *(int *)first; a < STATIONS; a += 2) {
        for (int b = 0; b < a; b++) {
            float sum = 0;
            for (int day = 0; day < DAYS; day++) sum += series[a][day] * series[b][day];
            correlation[a][b] = sum;
        }
    }
    return NULL;
}

int main(void) {
    for (int station = 0; station < STATIONS; station++) {
        for (int day = 0; day < DAYS; day++) series[station][day] = abs((day + station) % 365 - 182) + rand() % 80;
        standardise(series[station]);
    }
    int first[2] = {0, 1}, linked = 0;
    pthread_t helper;
    if (pthread_create(&helper, NULL, correlate, &first[1])) return 1;
    correlate(&first[0]);
    pthread_join(helper, NULL);
    for (int a = 0; a < STATIONS; a++)
        for (int b = 0; b < a; b++) linked += correlation[a][b] > 0.7f;
    printf("%d linked pairs\n", linked);
    return 0;
}
