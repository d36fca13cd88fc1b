/* A thread's wall time, from made-up records and looks. */
#include "offcpu/wait_timeline.h"

#define US INT64_C(1000)
#define MS INT64_C(1000000)

typedef struct {
    WaitTimeline *timeline;
    int64_t now_ns, queued_ns;
    int64_t running_ns, kinds_ns[WAIT_KINDS], estimated_ns[WAIT_KINDS], counts[WAIT_KINDS];
} Life;

static Life born(void) {
    Life life = {wait_timeline_create(THREAD_RUNNING, 0)};
    wait_timeline_queue_total(life.timeline, 0, 0);
    return life;
}

static void add_up(void *context, const WaitNote *note, int64_t length_ns, const uint64_t *frames G_GNUC_UNUSED,
                   size_t depth G_GNUC_UNUSED) {
    Life *life = context;
    life->running_ns += note->running_ns;
    life->kinds_ns[note->kind] += length_ns;
    life->estimated_ns[note->kind] += note->estimated_ns;
    life->counts[note->kind] += note->count;
}

static void see(Life *life, WaitKind kind) {
    wait_timeline_see(life->timeline, wait_create(&(Wait){.kind = kind}, NULL, 0), life->now_ns);
}

/* Runs for 10 us, waits, and queues for a CPU. */
static void block(Life *life, WaitKind kind, bool seen, int64_t wait_ns, int64_t queue_ns) {
    wait_timeline_switch(life->timeline, THREAD_BLOCKED, life->now_ns += 10 * US);
    if (seen) see(life, kind);
    wait_timeline_switch(life->timeline, THREAD_RUNNING, life->now_ns += wait_ns + queue_ns);
    wait_timeline_queue_total(life->timeline, life->queued_ns += queue_ns, life->now_ns);
    wait_timeline_caught_up(life->timeline);
}

static void end(Life *life) {
    wait_timeline_write(life->timeline, life->now_ns, true, add_up, life);
    wait_timeline_destroy(life->timeline);
    int64_t total_ns = life->running_ns;
    for (int kind = 0; kind < WAIT_KINDS; kind++) total_ns += life->kinds_ns[kind];
    g_assert_cmpint(total_ns, ==, life->now_ns);
}

static void test_long_waits_take_nothing_from_short_ones(void) {
    Life life = born();
    for (int i = 1; i <= 1000; i++) {
        block(&life, WAIT_PIPE, i % 37 == 0, 100 * US, 5 * US);
        if (i % 100 == 0) block(&life, WAIT_SLEEP, true, 10 * MS, 5 * US);
    }
    end(&life);
    g_assert_cmpint(life.kinds_ns[WAIT_PIPE], ==, 100 * MS);
    g_assert_cmpint(life.kinds_ns[WAIT_SLEEP], ==, 100 * MS);
    g_assert_cmpint(life.kinds_ns[WAIT_RUN_QUEUE], ==, 1010 * 5 * US);
    g_assert_cmpint(life.counts[WAIT_PIPE], ==, 1000);
    g_assert_cmpint(life.estimated_ns[WAIT_PIPE], ==, (1000 - 27) * 100 * US);
    g_assert_cmpint(life.estimated_ns[WAIT_SLEEP], ==, 0);
}

static void test_waits_like_none_seen_are_unattributed(void) {
    Life life = born();
    for (int i = 0; i < 10; i++) block(&life, WAIT_LOCK, false, 20 * US, 0);
    block(&life, WAIT_SLEEP, true, 10 * MS, 0);
    end(&life);
    g_assert_cmpint(life.kinds_ns[WAIT_UNATTRIBUTED], ==, 200 * US);
    g_assert_cmpint(life.kinds_ns[WAIT_SLEEP], ==, 10 * MS);
}

static void test_a_sighting_between_waits_is_of_neither(void) {
    Life life = born();
    life.now_ns += US;
    see(&life, WAIT_DISK);
    block(&life, WAIT_SLEEP, false, MS, 0);
    end(&life);
    g_assert_cmpint(life.kinds_ns[WAIT_UNATTRIBUTED], ==, MS);
}

static void test_preemption_is_counted_once(void) {
    Life life = born();
    wait_timeline_switch(life.timeline, THREAD_QUEUED, life.now_ns += MS);
    wait_timeline_switch(life.timeline, THREAD_RUNNING, life.now_ns += life.queued_ns = 4 * MS);
    block(&life, WAIT_SLEEP, true, 2 * MS, MS);
    end(&life);
    g_assert_cmpint(life.kinds_ns[WAIT_RUN_QUEUE], ==, 5 * MS);
    g_assert_cmpint(life.kinds_ns[WAIT_SLEEP], ==, 2 * MS);
}

static void test_a_lost_switch(void) {
    Life life = born();
    wait_timeline_switch(life.timeline, THREAD_RUNNING, life.now_ns += 3 * MS);
    end(&life);
    g_assert_cmpint(life.kinds_ns[WAIT_UNATTRIBUTED], ==, 3 * MS);
}

static void test_a_long_wait_is_written_in_parts(void) {
    Life life = born();
    wait_timeline_switch(life.timeline, THREAD_BLOCKED, 0);
    see(&life, WAIT_SOCKET);
    wait_timeline_caught_up(life.timeline);
    wait_timeline_write(life.timeline, life.now_ns += 100 * MS, false, add_up, &life);
    g_assert_cmpint(life.kinds_ns[WAIT_SOCKET], ==, 100 * MS);
    life.now_ns += 50 * MS;
    end(&life);
    g_assert_cmpint(life.kinds_ns[WAIT_SOCKET], ==, 150 * MS);
    g_assert_cmpint(life.counts[WAIT_SOCKET], ==, 1);
}

/* Each stop for a sample takes the thread off its CPU for a moment. */
static void test_without_records_stops_are_not_blamed_on_the_next_wait(void) {
    Life life = {wait_timeline_create(THREAD_RUNNING, 0)};
    for (int i = 0; i < 1000; i++)
        wait_timeline_tally(life.timeline, (ThreadGain){.running_ns = 950 * US, .moved = true}, life.now_ns += MS);
    see(&life, WAIT_SLEEP);
    for (int i = 0; i < 100; i++)
        wait_timeline_tally(life.timeline, (ThreadGain){.blocked = true, .moved = !i}, life.now_ns += MS);
    end(&life);
    g_assert_cmpint(life.running_ns, ==, 950 * MS);
    g_assert_cmpfloat_with_epsilon(life.kinds_ns[WAIT_SLEEP], 100 * MS, 10 * MS);
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/wait-book/long-and-short", test_long_waits_take_nothing_from_short_ones);
    g_test_add_func("/wait-book/unattributed", test_waits_like_none_seen_are_unattributed);
    g_test_add_func("/wait-book/stray-sighting", test_a_sighting_between_waits_is_of_neither);
    g_test_add_func("/wait-book/preemption", test_preemption_is_counted_once);
    g_test_add_func("/wait-book/lost-switch", test_a_lost_switch);
    g_test_add_func("/wait-book/in-parts", test_a_long_wait_is_written_in_parts);
    g_test_add_func("/wait-book/without-records", test_without_records_stops_are_not_blamed_on_the_next_wait);
    return g_test_run();
}
