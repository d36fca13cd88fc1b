/* cause: sparse-access. The textbook matrix product walks down the columns of one factor, at three sizes; fixed, the
 * two inner loops change places. */
/* flags: -O3 -g */
#include "../support.h"

int main(int argc, char **argv) {
    const bool fixed = wants_fix(argc, argv);
    const size_t sizes[] = {300, 600, 900};
    double total = 0;
    for (int size = 0; size < 3; size++) {
        const size_t n = configured(sizes[size]);
        double *amounts = calloc(n * n, sizeof *amounts);
        double *prices = calloc(n * n, sizeof *prices);
        double *costs = calloc(n * n, sizeof *costs);
        if (!amounts || !prices || !costs) abort();
        for (size_t i = 0; i < n * n; i++) {
            amounts[i] = (double)random_below(10);
            prices[i] = (double)random_below(50);
        }
        if (fixed) {
            for (size_t i = 0; i < n; i++)
                for (size_t k = 0; k < n; k++)
                    for (size_t j = 0; j < n; j++) costs[i * n + j] += amounts[i * n + k] * prices[k * n + j];
        } else {
            for (size_t i = 0; i < n; i++)
                for (size_t j = 0; j < n; j++)
                    for (size_t k = 0; k < n; k++)
                        costs[i * n + j] += amounts[i * n + k] * prices[k * n + j]; /* HERE */
        }
        for (size_t i = 0; i < n * n; i++) total += costs[i];
        free(amounts);
        free(prices);
        free(costs);
    }
    print_result((uint64_t)total);
    return 0;
}
