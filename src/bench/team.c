#include "bench/team.h"

#include "linux/clock.h"
#include "linux/sysroot.h"

#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>

enum { APART = 128 }; /* Intel's prefetcher fetches lines in pairs */

typedef struct {
    Member member;
    Team *team;
    pthread_t thread;
    sem_t wake;
    bool pinned;
    double start_s, end_s;
} Seat;

struct Team {
    Seat *seats;
    int size;
    TeamWork work; /* NULL sends the members home */
    void *context;
    sem_t started, finished;
    _Alignas(APART) atomic_int arrived;
    _Alignas(APART) atomic_bool stop;
};

Cpus *team_usable_cpus(void) {
    g_autoptr(Cpus) online = cpus_online();
    return cpus_allowed(0, online);
}

bool team_check_cpus(const Cpus *cpus, GError **error) {
    g_autoptr(Cpus) online = cpus_online();
    g_autoptr(Cpus) usable = cpus_allowed(0, online);
    for (EACH_CPU(cpu, cpus)) {
        if (cpus_has(usable, cpu)) continue;
        g_autofree char *present_list = sysroot_read(CPU_ROOT "/present");
        g_autoptr(Cpus) present = cpus_from_list(present_list);
        g_autofree char *list = cpus_to_list(usable);
        const char *reason = cpus_has(online, cpu)    ? "is outside the affinity mask"
                             : cpus_has(present, cpu) ? "is offline"
                                                      : "does not exist";
        return fail(error, "CPU %d %s; this process may use %s", cpu, reason, list);
    }
    return true;
}

bool team_check_cpu(int cpu, GError **error) {
    if (cpu < 0 || cpu >= MAX_CPUS) return fail(error, "CPU %d does not exist", cpu);
    g_autoptr(Cpus) only = cpus_only(cpu);
    return team_check_cpus(only, error);
}

Cpus *team_one_per_core(const Cpus *cpus) {
    Cpus *firsts = cpus_new();
    for (EACH_CPU(cpu, cpus)) {
        g_autoptr(Cpus) core = cpus_grouped_with(cpu, "thread_siblings");
        if (!cpus_overlap(core, firsts)) cpus_add(firsts, cpu);
    }
    return firsts;
}

static void await(sem_t *semaphore) {
    while (sem_wait(semaphore) != 0 && errno == EINTR) continue;
}

/* Threads wake tens of microseconds apart, so the last step is a spin. It yields now and then, for a member that
 * shares the CPU. */
static void meet(Team *team) {
    if (atomic_fetch_add(&team->arrived, 1) + 1 == team->size) sem_post(&team->started);
    for (unsigned spins = 1; atomic_load(&team->arrived) < team->size; spins++)
        if (spins % 65536 == 0) sched_yield();
}

static void *serve(void *argument) {
    Seat *seat = argument;
    Team *team = seat->team;
    g_autoptr(Cpus) only = cpus_only(seat->member.cpu);
    seat->pinned = affinity_set(0, only);
    for (;;) {
        sem_post(&team->finished);
        await(&seat->wake);
        if (!team->work) return NULL;
        meet(team);
        seat->start_s = now_s();
        team->work(&seat->member, team->context);
        seat->end_s = now_s();
    }
}

static bool add_member(Team *team, int cpu, GError **error) {
    Seat *seat = &team->seats[team->size];
    *seat = (Seat){.member = {team->size, cpu, &team->stop}, .team = team};
    sem_init(&seat->wake, 0, 0);
    errno = pthread_create(&seat->thread, NULL, serve, seat);
    if (errno) return fail_errno(error, "cannot start a thread for CPU %d", cpu);
    team->size++;
    await(&team->finished);
    return seat->pinned || fail(error, "cannot pin a thread to CPU %d", cpu);
}

Team *team_create(const int *cpus, int count, GError **error) {
    g_autoptr(Cpus) usable = team_usable_cpus();
    g_autoptr(Team) team = g_aligned_alloc0(1, sizeof(Team), APART);
    team->seats = g_new0(Seat, count);
    sem_init(&team->started, 0, 0);
    sem_init(&team->finished, 0, 0);
    for (int i = 0; i < count; i++) {
        if (!cpus_has(usable, cpus[i]) && !team_check_cpu(cpus[i], error)) return NULL;
        if (!add_member(team, cpus[i], error)) return NULL;
    }
    return g_steal_pointer(&team);
}

static void wake_all(Team *team, TeamWork work, void *context) {
    team->work = work;
    team->context = context;
    atomic_store(&team->arrived, 0);
    atomic_store(&team->stop, false);
    for (int i = 0; i < team->size; i++) sem_post(&team->seats[i].wake);
}

void team_destroy(Team *team) {
    if (!team) return;
    wake_all(team, NULL, NULL);
    for (int i = 0; i < team->size; i++) pthread_join(team->seats[i].thread, NULL);
    g_free(team->seats);
    g_aligned_free(team);
}

int team_size(const Team *team) {
    return team->size;
}

static double finish(Team *team) {
    for (int i = 0; i < team->size; i++) await(&team->finished);
    double first = INFINITY, last = 0;
    for (int i = 0; i < team->size; i++) {
        first = fmin(first, team->seats[i].start_s);
        last = fmax(last, team->seats[i].end_s);
    }
    return last - first;
}

double team_run(Team *team, TeamWork work, void *context) {
    wake_all(team, work, context);
    const double seconds = finish(team);
    await(&team->started); /* only now, so that this thread does not wake on a member's CPU */
    return seconds;
}

double team_run_for(Team *team, double seconds, TeamWork work, void *context) {
    wake_all(team, work, context);
    await(&team->started);
    g_usleep((gulong)(seconds * G_USEC_PER_SEC));
    atomic_store(&team->stop, true);
    return finish(team);
}
