/* Arrays of double, in which NAN is a figure that could not be had. */
#pragma once

#include "base/base.h"

/* It grows with zeroes. */
GArray *reals_create(void);
void reals_add(GArray *reals, double value);

static inline double *reals_values(const GArray *reals) {
    return (double *)(void *)reals->data;
}

/* Into rising order. */
void sort_values(double *values, size_t count);

/* What a share of the known values lie below, between the nearest two; NAN when none is known. */
double quantile(const double *values, size_t count, double share);
double reals_quantile(const GArray *reals, double share);

double median(const double *values, size_t count);
