/* What `cpuwhy mem` is asked for, and that with its defaults filled in and its CPUs and nodes checked. */
#pragma once

#include "bench/buffer.h"
#include "bench/mixes.h"
#include "machine/cpus.h"
#include "model/calibration.h"
#include "model/run.h"

typedef struct {
    bool given;
    int64_t value;
} Number;

/* Zeroes ask for the defaults. */
typedef struct {
    bool modes[TEST_COUNT]; /* with none, the survey */
    unsigned kernels;       /* a bit for each of named_kernels */
    int64_t bytes;          /* for each thread */
    Number cpu, writer_cpu, touching_cpu, node;
    const char *cpu_list, *cpu_mask; /* for traffic */
    bool one_per_core, every_cpu;
    double seconds;
    Number million_loads; /* 0 is one lap */
    int stride, window;
    bool huge, gigantic, shared, random_traffic;
    bool avx2, avx512;
    const NamedMix *mix;
    Number delay;
    const char *delay_file;
    bool traffic_only, clean;
} MemRequest;

typedef void (*Progress)(double share, const char *note);

typedef struct {
    const MemRequest *request;
    Run *run;     /* with its machine */
    Cpus *usable; /* online, and in the affinity mask */
    Cpus *cpus;   /* for traffic */
    int cpu;      /* for latency */
    int node;
    double room; /* free memory before anything was taken */
    Pages pages;
    int vector_bytes; /* 0 when the test may choose */
    GArray *delays;   /* int64_t; NULL for the default ones */
    Progress progress;
    double from, to; /* the part of the progress that the present step takes */
} MemPlan;

bool plan_init(MemPlan *plan, const MemRequest *request, Run *run, GError **error);
void plan_deinit(MemPlan *plan);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(MemPlan, plan_deinit)

/* Says what share of the present step is done. */
void plan_report(const MemPlan *plan, double share, const char *note);

/* The last level of cache as the machine advertises it: one instance, and all that the traffic's CPUs could use. */
double plan_last_cache_bytes(const MemPlan *plan);
double plan_all_caches_bytes(const MemPlan *plan);

/* A size for each of so many threads at which the caches hardly help, as far as free memory allows. */
size_t plan_dram_bytes(const MemPlan *plan, int threads);

/* Whether so many threads, with this many bytes each, are well past the caches. */
bool plan_reaches_dram(const MemPlan *plan, double bytes, int threads);

/* The first of the CPUs that is on another core than `cpu`, preferring its own socket; -1 when there is none. */
int cpu_on_another_core(int cpu, const Cpus *among);
