/* cause: dependency-chain. Horner's rule on a long series makes each multiply-add wait for the last; fixed, four
 * interleaved series in x^4 run side by side. */
/* flags: -O3 -march=native -fno-tree-vectorize -g */
#include "../support.h"

enum { TERMS = 1024 };

NOINLINE static double present_value(const double *payments, double discount) {
    double value = 0;
    for (int month = TERMS - 1; month >= 0; month--) value = value * discount + payments[month]; /* HERE */
    return value;
}

NOINLINE static double present_value_interleaved(const double *payments, double discount) {
    const double step = discount * discount * discount * discount;
    double part[4] = {0};
    for (int month = TERMS - 4; month >= 0; month -= 4)
        for (int k = 0; k < 4; k++) part[k] = part[k] * step + payments[month + k];
    return part[0] + discount * (part[1] + discount * (part[2] + discount * part[3]));
}

int main(int argc, char **argv) {
    static double payments[TERMS];
    for (int month = 0; month < TERMS; month++) payments[month] = 100.0 + random_below(900);
    const bool fixed = wants_fix(argc, argv);
    double total = 0;
    for (int scenario = 0; scenario < 900000; scenario++) {
        const double discount = 0.99 + scenario * 1e-8;
        total += fixed ? present_value_interleaved(payments, discount) : present_value(payments, discount);
    }
    printf("%.6g\n", total);
}
