/* Programs that notice being disturbed. Each prints the same text and ends the same way on every undisturbed run,
   however it is scheduled, and spends most of its 30 to 300 ms on a CPU, so that a profiler samples it. */
#pragma once

#include <err.h>
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

/* Ends the program with status 99 and the reason, unless the condition holds. */
#define REQUIRE(condition) ((condition) ? (void)0 : err(99, "%s:%d: %s", __FILE__, __LINE__, #condition))

/* Computes for roughly that long, in integer and floating-point registers and in memory. The result depends on the
   argument alone. */
uint64_t work(long microseconds);
void print_work(long microseconds);

void set_handler(int signal, void (*handler)(int, siginfo_t *, void *));
void block_signal(int signal);
void print_signal_state(void);
pthread_t start_thread(void *(*run)(void *), void *argument);
pid_t start_child(void);
int wait_for(pid_t child, int options);

/* signals.c */
void queued_signals(void);
void fault_handlers(void);
void trap_blocked(void);
void trap_ignored(void);
void timers(void);
void job_control(void);
void death_by_fault(void);
void death_by_term(void);
void death_by_kill(void);

/* processes.c */
void fork_storm(void);
void exec_from_thread(void);
void main_exits_first(void);
void many_threads(void);
void self_modifying(void);
void failing_exit(void);
void sudden_ends(void);
void compute_until_input_ends(void);

/* transfers.c */
void pipe_transfers(void);
void unix_transfers(void);
void tcp_transfers(void);
void terminal_transfers(void);
void datagram_batches(void);
void devices_and_files(void);
void ignored_signals(void);
void survivor(void);

/* waits.c */
void interruptible_waits(void);
void handled_interruptions(void);

/* memory.c */
void sparse_memory(void);
void unserved_faults(void);

/* io.c */
void read_input(void);
void inherited_state(void);
void open_perf_event(void);
