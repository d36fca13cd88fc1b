/* Threads that make traffic, each in memory of its own, and perhaps one more that measures latency meanwhile. */
#pragma once

#include "bench/buffer.h"
#include "bench/chain.h"
#include "bench/stream.h"
#include "machine/cpus.h"

typedef struct {
    const Cpus *cpus;
    size_t bytes; /* for each thread; at least the extent of any traffic */
    Pages pages;
    int node;
    bool shared;  /* all threads use the same memory */
    Chain *chain; /* or NULL */
    int chasing_cpu;
} LoadSetup;

typedef struct LoadGenerator LoadGenerator;

LoadGenerator *generator_create(const LoadSetup *setup, GError **error);
void generator_destroy(LoadGenerator *generator);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LoadGenerator, generator_destroy)

int generator_threads(const LoadGenerator *generator); /* that make traffic */

/* The buffer that got the fewest huge pages. */
const Buffer *generator_buffer(const LoadGenerator *generator);

typedef enum {
    AS_PROGRAM_SEES, /* a store counts once */
    AS_MEMORY_SEES,  /* an ordinary store first reads its line; the chasing thread counts too */
} ByteCounting;

typedef struct {
    Measured bytes_per_s;     /* of all threads, from the first start to the last end */
    Measured bytes_per_cycle; /* of one, on average */
    Measured ns;              /* of the chain */
} Throughput;

/* Warms up, then takes trials for `seconds`. */
Throughput generator_measure(LoadGenerator *generator, const Traffic *traffic, ByteCounting counting, double seconds);

/* What tuning may change, besides the number of streams and prefetching. */
typedef struct {
    bool stores; /* to non-temporal ones */
    bool width;  /* from AVX-512 to AVX2, which on some cores keeps a higher clock */
    bool delay;  /* a saturated memory controller can deliver less than one that is nearly so */
} Freedom;

/* The fastest form of the traffic, from trying each for a part of `seconds`. */
Traffic generator_tune(LoadGenerator *generator, const Traffic *traffic, Freedom freedom, double seconds);
