/* Findings and their confidence */
THRESHOLD(least_share, 0.02)          /* below this a finding is within the noise of the samples */
THRESHOLD(fewest_samples, 16)         /* a count of these has a standard error of a quarter */
THRESHOLD(fewest_replays, 3)          /* fewer may all have met one unusual stretch of the data */
THRESHOLD(least_simulated_gain, 1.3)  /* of a loop: less is within the error of the model, unless samples show it */
THRESHOLD(worst_fit, 1.5)             /* between a loop's measured cycles and the nearest that its model can give */
THRESHOLD(notable_rest, 0.3)          /* of the time with no cause, for the report to say so */
THRESHOLD(bound_margin, 0.1)          /* of the time: a fix also speeds up what shares its caches and its memory */
THRESHOLD(least_rest, 0.15)           /* of the time: a bound that rests on less is too uncertain to give */
THRESHOLD(traced_part, 0.33)          /* of a line's time, for a traced loop to stand for it */

/* The model of a loop. The first three are the factors by which a real core may be from it. */
THRESHOLD(issue_error, 2)             /* a busy sibling thread takes half of the slots */
THRESHOLD(latency_error, 1.5)         /* measured latencies are best cases */
THRESHOLD(memory_error, 4)            /* other cores, and a host, share L3 and DRAM and queue for them */
THRESHOLD(overlap_norm, 3)            /* work and line fills add up as in this p-norm; 1 would be a sum */
THRESHOLD(scheduling_slack, 1.35)     /* times the cycles that the units need: what a fix can hope to reach */
THRESHOLD(float_slack, 1.75)          /* the same for floating point, beyond the cycle that a jump back takes */
THRESHOLD(healthy_ipc, 3.5)           /* and the same, as instructions in a cycle */
THRESHOLD(pipeline_fill, 0.5)         /* cycles that entering a loop can add to an iteration's path, with no chain */

/* Caches and the TLB */
THRESHOLD(rare_misses, 0.002)         /* of an instruction's executions */
THRESHOLD(frequent_misses, 0.3)
THRESHOLD(own_l3, 0.9)                /* of the last level that a program can fill */
THRESHOLD(guest_l3, 0.5)              /* the same among other guests */
THRESHOLD(l2_line_cycles, 2)
THRESHOLD(write_back, 1.5)            /* a line that is stored to must also go back */
THRESHOLD(prefetched_stride, 256)     /* beyond this the prefetchers lose the race, or the page */
THRESHOLD(strided_fill, 1.5)          /* times a stream's cycles for a line: they also fetch lines that are skipped */
THRESHOLD(regular_part, 0.75)         /* of the misses, foreseen by a prefetcher, where the step varies */
THRESHOLD(chained_part, 0.35)         /* of the others; several short chains side by side hide many of their links */
THRESHOLD(search_steps, 64)           /* more than a search that halves its range can take */
THRESHOLD(sparse_bytes, 28)           /* of a line: under half */
THRESHOLD(row_bytes, 512)             /* few records are as large */
THRESHOLD(crowding, 3)                /* chance alone does not make some sets three times as busy as the rest */
THRESHOLD(few_sets, 8)                /* with this much crowding the ways of those sets limit the misses in flight */
THRESHOLD(saturated, 2)               /* times the cycles that full miss buffers allow: latency rises under load */
THRESHOLD(prefetched_overlap, 6)      /* misses in flight, going by the pace, for prefetches to come in time */
THRESHOLD(pile_up_cycles, 6)          /* of other work, whose samples can gather behind a load that is not waiting */
THRESHOLD(held_part, 0.8)             /* of a wait for data, that is sampled just after the access */
THRESHOLD(far_reach, 4)               /* times L2, for sampled addresses to show by themselves that they miss it */
THRESHOLD(traced_reach, 0.25)         /* of that range, that the traces must have met to stand for it */
THRESHOLD(useful_tlb, 0.8)            /* of its entries: sets fill unevenly, and code and stacks need some */
THRESHOLD(page_walkers, 6)
THRESHOLD(dense_lines, 3)             /* in use on each page */
THRESHOLD(nested_walk, 1.8)           /* in a VM the host's tables are walked too, mostly from its walk caches */
THRESHOLD(remote_latency, 1.7)        /* of another node's memory, against that of one's own */
THRESHOLD(bulk_stall, 0.7)            /* string instructions run about three times as fast within the caches */
THRESHOLD(often_shared, 0.3)          /* of its accesses: a thread's first replay has no other to be held against */

/* Branches and instruction fetch */
THRESHOLD(landing_part, 0.6)          /* of a mispredict's time, sampled just after it; the rest resolves it */
THRESHOLD(resolve_cycles, 6)          /* for a condition that the simulation could not time */
THRESHOLD(unknown_rate, 0.3)          /* of mispredicts, assumed at most where a replay could not know the outcomes */
THRESHOLD(known_outcomes, 0.03)       /* of its executions, for their rate of mispredicts to stand for all */
THRESHOLD(often_changing, 0.15)       /* a replay sees only the rewriting that it does itself */
THRESHOLD(both_sides, 0.08)           /* of its samples, on the rarer side: a branch that goes one way is never wrong */
THRESHOLD(short_side, 0.02)           /* the same where the loop is unaccountably slow: one instruction gets few */
THRESHOLD(first_level_targets, 1024)
THRESHOLD(slow_target_cycles, 2)      /* for a jump found only in the target buffer's second level */
THRESHOLD(missing_target_cycles, 10)  /* and for one that only the decoder finds */
THRESHOLD(decode_width, 3)            /* when code no longer comes from the cache of decoded instructions */
THRESHOLD(jump_fetch_wait, 0.5)       /* of a code miss's latency, after a jump */
THRESHOLD(next_fetch_wait, 0.17)      /* and for the next line, which is prefetched */

/* Needless instructions */
THRESHOLD(narrow_store_bytes, 8)
THRESHOLD(tiny_call, 24)              /* instructions for each call; with twice as many, the work hides its jumps */
THRESHOLD(small_code_bytes, 8192)     /* in more code than this, inlining every call would cost as much as it saves */
THRESHOLD(jump_cycles, 2)             /* a call or return ends a fetch, and the front end loses about this */
THRESHOLD(stream_overhead, 0.9)       /* of a call of buffered I/O for a small piece; the rest is the copy */
THRESHOLD(brief_library_call, 60)     /* instructions for each call of a string function, which then runs no loop */
THRESHOLD(byte_call_overhead, 0.6)    /* of such a loop's work */
THRESHOLD(vector_trips, 12)
THRESHOLD(vector_branches, 3.5)       /* a compiler can turn a few into masks */
THRESHOLD(vector_obstacles, 0.1)      /* in an iteration: calls, atomics, scattered or already packed accesses */
THRESHOLD(guarded_work, 9)            /* instructions, more than a search needs to load, compare and count */
THRESHOLD(packed_part, 0.15)          /* of the instructions of a loop that uses vectors already */
THRESHOLD(useful_lanes, 0.5)          /* the rest are lost to shuffles and remainders */
THRESHOLD(vector_gain, 4)             /* the most that is assumed */

/* Running */
THRESHOLD(full_cpus, 0.85)            /* of the CPUs that it may use */
THRESHOLD(queued_for_no_reason, 0.33) /* of the time; two busy threads on one CPU make a half */
THRESHOLD(rival_cpus, 0.5)            /* that other work keeps busy */
THRESHOLD(withheld_part, 0.25)        /* of the queueing, for a quota or the host to be its reason */
THRESHOLD(many_syncs, 40)
THRESHOLD(small_sync_bytes, 65536)    /* a larger write may wait because it is throttled */
THRESHOLD(syncing_part, 0.4)          /* of a line's time, for all of it to be the sync's */
THRESHOLD(fewest_delayed_acks, 4)
THRESHOLD(notable_talking, 0.15)      /* of the time, on sockets and pipes */
THRESHOLD(slowest_trip_s, 0.02)       /* a longer wait is for the peer's work */
THRESHOLD(request_bytes, 8192)        /* a larger write is part of a stream */
THRESHOLD(many_trips, 100)
THRESHOLD(talking_part, 0.33)         /* of a line's time, for all of it to be the round trip's */

/* Parallel */
THRESHOLD(notably_alone, 0.35)        /* of the elapsed time */
THRESHOLD(least_twin, 0.004)          /* of it, to show that some code is run by several threads at once */
THRESHOLD(parallel_phase, 0.02)       /* of it, for the program to be parallel at all */
THRESHOLD(disturbing_queue, 0.2)      /* of the time without a CPU, above which balance is not judged */
THRESHOLD(disturbing_locks, 0.15)     /* the same for time asleep or in the kernel for a lock */
THRESHOLD(contended_share, 0.02)      /* an uncontended lock never enters the kernel */

/* Needed */
THRESHOLD(idiom_part, 0.35)           /* of a line's time, unless data/idioms.ini gives another */
THRESHOLD(long_scan, 128)             /* a shorter list is as quick to search as a table */
THRESHOLD(long_bucket, 8)             /* with a fair hash a chain has one or two */
THRESHOLD(comparing_over_hashing, 8)
THRESHOLD(fewest_look_ups, 8)         /* the loop that makes them is never seen to start */
THRESHOLD(table_part, 0.25)           /* of a line's time, for it to be a look-up */
THRESHOLD(small_loop_lines, 8)        /* a search or a shift is no longer */
THRESHOLD(only_matching, 0.85)        /* of the CPU time, to suspect a pattern that cannot be read */
THRESHOLD(many_readings, 8)           /* of one file */
THRESHOLD(reading_part, 0.0025)       /* of the time: reading is cheap beside parsing what was read */
THRESHOLD(same_file_part, 0.8)        /* of the reading */
THRESHOLD(notable_collecting, 0.12)   /* of the time; every managed program has some */
THRESHOLD(brief_process_s, 0.03)      /* of CPU time; an interpreter takes nearly this long to start */
THRESHOLD(many_processes, 30)
THRESHOLD(brief_part, 0.25)           /* of a line's time, in processes too brief to sample */
THRESHOLD(notably_unoptimised, 0.25)  /* of the CPU time */
THRESHOLD(rust_debug_part, 0.1)       /* of its own time, in functions that an optimised build inlines */
