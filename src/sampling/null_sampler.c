/* For where neither way is to be had: it takes no samples. */
#include "sampling/sampler.h"

static void do_nothing(Sampler *sampler G_GNUC_UNUSED) {}

static double work(Sampler *sampler G_GNUC_UNUSED) {
    return INFINITY;
}

static void destroy(Sampler *sampler) {
    g_free(sampler);
}

static const SamplerKind null_kind = {do_nothing, work, do_nothing, destroy};

Sampler *null_sampler_open(const Sampler *base) {
    Sampler *sampler = g_memdup2(base, sizeof *base);
    sampler->kind = &null_kind;
    return sampler;
}
