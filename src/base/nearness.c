#include "base/nearness.h"

#include "base/base.h"

#include <string.h>

enum { LONGEST_COMPARED = 100 };

static bool alike(char a, char b) {
    return g_ascii_tolower(a) == g_ascii_tolower(b);
}

int edits_between(const char *a, const char *b) {
    const size_t rows = strnlen(a, LONGEST_COMPARED), columns = strnlen(b, LONGEST_COMPARED);
    int cost[LONGEST_COMPARED + 1][LONGEST_COMPARED + 1];
    for (size_t i = 0; i <= rows; i++) {
        for (size_t j = 0; j <= columns; j++) {
            int *here = &cost[i][j];
            *here = (int)MAX(i, j);
            if (i && j)
                *here = MIN(MIN(cost[i - 1][j], cost[i][j - 1]) + 1, cost[i - 1][j - 1] + !alike(a[i - 1], b[j - 1]));
            if (i > 1 && j > 1 && alike(a[i - 1], b[j - 2]) && alike(a[i - 2], b[j - 1]))
                *here = MIN(*here, cost[i - 2][j - 2] + 1);
        }
    }
    return cost[rows][columns];
}
