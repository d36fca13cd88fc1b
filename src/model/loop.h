/* What samples and replays showed of the hot code. Times are sampled; the rest is traced, or simulated from traces. */
#pragma once

#include "model/finding.h"
#include "model/operation.h"

/* A cache line that threads on different CPUs used at the same time, one of them writing. */
typedef struct {
    char *data; /* the variable or mapping */
    uint64_t line;
    int64_t thread, offset, bytes; /* of a writer */
    int64_t other_thread, other_offset, other_bytes;
    bool other_writes;
    bool same_bytes;
    double share; /* of the instruction's accesses that go to such lines */
} Sharing;

/* One instruction's use of memory. Shares are of its executions unless they say otherwise. */
typedef struct {
    char *data; /* the variable or mapping */
    int64_t bytes;
    bool loads, stores;
    uint64_t low, high; /* the addresses that it reached in that mapping */
    int64_t stride;     /* the usual step from one execution to the next; UNKNOWN when there is none */

    double first_touches; /* miss L1 on a line that the replay had not seen */
    double repeats;       /* miss L1 on a line that it had */
    double reuse_bytes;   /* fetched between two uses of such a line */
    double crowded_bytes; /* the cache that would hold it, given how few sets those fetches use */
    double foreseeable;   /* share of the misses that a prefetcher could see coming */
    double chained;       /* share of the misses whose address came from the one before */
    double used_bytes;    /* of each line that it fetches, before that is evicted */
    double overlap; /* misses in flight with each of its own, that one included, if none had to wait for another */
    double footprint_bytes; /* over the whole run */
    double rare_share;      /* of the first touches, that range over all of that */
    double common_bytes;    /* that the other first touches keep to */

    double guessed;     /* have an address from vector registers, which a perf sample lacks; NAN in an older Run */
    double reach_bytes; /* that its addresses jump about in, as the samples' own registers show; or NAN */

    double page_changes; /* go to a 4 KiB page that was not used just before */
    double pages;        /* over the whole run */
    double huge_share, remote_share;

    double line_splits, page_splits;
    double failed_forwards; /* load more than a recent store wrote */
    int64_t stored_bytes;   /* by that store */
    double aliased;         /* follow a store to the same offset in another page */
    double open_lines;      /* that non-temporal stores are filling along with its own; NAN for any other access */
    Sharing *sharing;       /* or NULL */
} Access;

typedef struct {
    bool indirect;
    double taken;                /* share of its executions */
    int64_t targets;             /* of an indirect one, counted up to a few */
    double mispredicted;         /* by a simulated predictor that sees the history of taken branches */
    double guessed;              /* depended on vector registers, which a perf sample lacks */
    double on_changing_data;     /* depended on memory that the program rewrites as it goes, ahead of the replay */
    double landing_s;            /* samples on the first instructions after it */
    double lesser_side_s;        /* the part of those on its less sampled side */
    double landing_instructions; /* how many of those run in an iteration */
} Branch;

typedef struct {
    Place *where;   /* in the user's own source, if the stack shows a way there */
    Place *library; /* the instruction itself, if that is in a system library; or NULL */
    char *module;   /* this and the next give the instruction itself; an older document has neither */
    uint64_t offset;
    Operation operation;
    double per_iteration; /* executions */
    double held_s;        /* samples just after it: the time for which it held up retirement */
    double chain_cycles;  /* of an iteration, for which it would do so if only dependences counted */
    double denormals;     /* share of its executions */
    bool in_lock;         /* inside a lock's own code, or a spin */
    Access *access;       /* or NULL */
    Branch *branch;       /* or NULL */
} Site;

typedef struct {
    uint64_t offset;
    double sampled_s; /* samples that landed on it */
    double moved_s;   /* samples that replays moved to it, as the instruction that they waited for */
    bool traced;      /* a replay showed what runs before it, so that its own samples have been moved */
} InstructionTime;

typedef struct {
    char *module;
    GPtrArray *instructions; /* InstructionTime */
} ModuleTimes;

/* A simulated iteration with every load hitting L1. Each figure adds one kind of cost to the one before. */
typedef enum { LIMIT_ISSUE, LIMIT_CHAIN, LIMIT_DIVIDER, LIMIT_HAZARDS, LIMIT_MISPREDICTS, LIMIT_COUNT } Limit;

typedef struct {
    double issue, chain, divider, hazards, mispredicts;
} ModelCycles;

/* A hot loop with the functions that it calls, less their own loops; or the rest of a function. */
typedef struct {
    Place *where;
    double seconds;
    double traced_s;           /* the part of that on instructions that a replay reached */
    double verified;           /* the share of its traced steps that the program provably took; NAN in an older Run */
    GArray *timeline;          /* seconds in each bucket */
    double trips;              /* iterations each time that it is entered; NAN for code outside any loop */
    double entries;            /* that replays saw; with none, `trips` is only a lower bound */
    double spinning_s;         /* going round until another thread writes */
    double bulk_s, bulk_bytes; /* in string instructions, and the range that those swept */
    bool searches;             /* can end on what it reads, not on a count */
    bool runs_through;         /* but was seen to end only on a count */
    double locking_s;          /* in a lock's own code */

    /* In one iteration: */
    double instructions, loads, stores, stored_bytes, branches, taken_jumps, packed, packed_accesses;
    double serial;                /* atomics and microcoded instructions */
    double sequential, scattered; /* accesses to consecutive elements, and those that are not and do not stay put */
    double calls, indirect_calls, call_instructions; /* the last: calls, returns, and saving and restoring registers */
    double code_misses;
    ModelCycles model;
    double with_misses;           /* the same with the caches, the TLB and instruction fetch; set by the diagnosis */
    double cycles, fewest_cycles; /* measured, at the median and the best; NAN when no counter of its work was found */

    double code_bytes, jump_sites; /* of all the code that replays ran along with it */
    Place *call;                   /* the most frequent one, or NULL */
    char *callee;
    GPtrArray *sites; /* Site: the instructions that matter */
    GPtrArray *times; /* ModuleTimes: those of its instructions that are among the program's hottest */
} Loop;

extern const Schema sharing_schema, access_schema, branch_schema, site_schema, instruction_time_schema,
    module_times_schema, loop_schema;
