#include "offcpu/wait_timeline.h"

enum {
    SHORTEST_CLASS_NS = 32768, /* a look takes about half of this; each further class of lengths is twice the last */
    LENGTH_CLASSES = 20,
    SHORTEST_DELAYED_ACK_NS = 36000000, /* 40 ms, rounded to the kernel's tick, less any work before the wait */
    LONGEST_DELAYED_ACK_NS = 52000000,
    FREQUENT_SWITCH_NS = 400000,
    MOST_LOOKS_OWED = 8, /* without records: more time than this between sightings was not spent in such waits */
};

typedef struct {
    int64_t blocked_ns, estimated_ns, queued_ns, count, idle_ns, delayed_acks;
} Amount;

/* A wait that has ended, and has yet to lose its time in the run queue. */
typedef struct {
    uint64_t end_ns;
    int64_t length_ns;
    int64_t slack_ns; /* the most of it that can have been in the queue */
    GBytes *wait;     /* NULL if it was not seen */
    bool preempted;   /* then all of it was, and it has been credited */
    int64_t idle_ns;
} Spell;

typedef struct {
    Amount missed;
    GBytes *last_seen;
} LengthClass;

struct WaitTimeline {
    ThreadState state;
    uint64_t since_ns, blocked_ns; /* the second is when the present wait began */
    GBytes *wait, *sighting;       /* what it is blocked in; and what a look saw, until the records say when that was */
    uint64_t seen_ns, sighted_ns;
    GBytes *place;
    GArray *spells;
    bool tallied, has_total, has_new_total;
    int64_t queue_total_ns, queue_owed_ns;
    uint64_t total_read_ns;
    int64_t balance_ns; /* without records: neither on a CPU nor queued, and not yet credited */
    int64_t idle_ns;    /* charged to the present wait */
    int64_t slices;     /* without records: its switches that are not yet credited, if they are too frequent to be
                           preemptions or stops */
    LengthClass classes[LENGTH_CLASSES];
    int64_t running_ns;  /* this and the next are still to be written */
    GHashTable *amounts; /* by Wait */
};

GBytes *wait_create(const Wait *wait, const uint64_t *frames, size_t depth) {
    const size_t size = sizeof *wait + depth * sizeof *frames;
    Wait *whole = memcpy(g_malloc(size), wait, sizeof *wait);
    if (depth) memcpy(whole->frames, frames, depth * sizeof *frames);
    return g_bytes_new_take(whole, size);
}

static void replace(GBytes **held, GBytes *taken) {
    g_bytes_unref(*held);
    *held = taken;
}

static void clear_spell(void *spell) {
    g_bytes_unref(((Spell *)spell)->wait);
}

WaitTimeline *wait_timeline_create(ThreadState state, uint64_t time_ns) {
    WaitTimeline *timeline = g_new(WaitTimeline, 1);
    *timeline = (WaitTimeline){
        state, time_ns, .place = wait_create(&(Wait){.kind = WAIT_RUN_QUEUE}, NULL, 0),
        .spells = g_array_new(false, false, sizeof(Spell)),
        .amounts = g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, g_free)};
    g_array_set_clear_func(timeline->spells, clear_spell);
    return timeline;
}

void wait_timeline_destroy(WaitTimeline *timeline) {
    for (int i = 0; i < LENGTH_CLASSES; i++) g_bytes_unref(timeline->classes[i].last_seen);
    g_bytes_unref(timeline->wait);
    g_bytes_unref(timeline->sighting);
    g_bytes_unref(timeline->place);
    g_array_unref(timeline->spells);
    g_hash_table_unref(timeline->amounts);
    g_free(timeline);
}

ThreadState wait_timeline_state(const WaitTimeline *timeline) {
    return timeline->state;
}

static void amount_add(Amount *total, Amount part) {
    *total = (Amount){total->blocked_ns + part.blocked_ns, total->estimated_ns + part.estimated_ns,
                      total->queued_ns + part.queued_ns,   total->count + part.count,
                      total->idle_ns + part.idle_ns,       total->delayed_acks + part.delayed_acks};
}

/* With no wait it is unattributed. */
static void credit(WaitTimeline *timeline, GBytes *wait, Amount amount) {
    g_autoptr(GBytes) key = wait ? g_bytes_ref(wait) : wait_create(&(Wait){.kind = WAIT_UNATTRIBUTED}, NULL, 0);
    Amount *total = g_hash_table_lookup(timeline->amounts, key);
    if (!total) g_hash_table_insert(timeline->amounts, g_bytes_ref(key), total = g_new0(Amount, 1));
    amount_add(total, amount);
}

/* The first place also takes the time in the queue that came before it. */
void wait_timeline_place(WaitTimeline *timeline, const uint64_t *frames, size_t depth) {
    if (!depth) return;
    Amount *placeless = g_bytes_get_size(timeline->place) == sizeof(Wait)
                            ? g_hash_table_lookup(timeline->amounts, timeline->place)
                            : NULL;
    replace(&timeline->place, wait_create(&(Wait){.kind = WAIT_RUN_QUEUE}, frames, depth));
    if (!placeless) return;
    credit(timeline, timeline->place, *placeless);
    *placeless = (Amount){0};
}

static void credit_missed(WaitTimeline *timeline, LengthClass *class, GBytes *wait) {
    if (wait) class->missed.estimated_ns = class->missed.blocked_ns;
    if (class->missed.count) credit(timeline, wait, class->missed);
    class->missed = (Amount){0};
}

static void credit_spell(WaitTimeline *timeline, const Spell *spell, int64_t queued_ns) {
    const Amount amount = {.blocked_ns = spell->length_ns - queued_ns,
                           .queued_ns = queued_ns,
                           .count = 1,
                           .idle_ns = MAX(spell->idle_ns - queued_ns, 0)};
    const gulong multiple = amount.blocked_ns / SHORTEST_CLASS_NS;
    LengthClass *class = &timeline->classes[multiple ? MIN(g_bit_storage(multiple), LENGTH_CLASSES - 1) : 0];
    if (!spell->wait) {
        amount_add(&class->missed, amount);
        return;
    }
    credit(timeline, spell->wait, amount);
    credit_missed(timeline, class, spell->wait);
    replace(&class->last_seen, g_bytes_ref(spell->wait));
}

static int tighter_first(const void *a, const void *b) {
    return larger_first(((const Spell *)b)->slack_ns, ((const Spell *)a)->slack_ns);
}

/* How long a woken thread queues does not depend on how long it waited, so each wait bears an equal part. */
static void settle(WaitTimeline *timeline, uint64_t until_ns) {
    Spell *spells = (Spell *)timeline->spells->data;
    guint count = 0;
    for (; count < timeline->spells->len && spells[count].end_ns <= until_ns; count++)
        if (spells[count].preempted) timeline->queue_owed_ns -= spells[count].length_ns;
    timeline->queue_owed_ns = MAX(timeline->queue_owed_ns, 0);
    if (!count) return;
    qsort(spells, count, sizeof *spells, tighter_first);
    for (guint i = 0; i < count; i++) {
        const int64_t queued_ns = MIN(spells[i].slack_ns, timeline->queue_owed_ns / (count - i));
        timeline->queue_owed_ns -= queued_ns;
        if (!spells[i].preempted) credit_spell(timeline, &spells[i], queued_ns);
    }
    g_array_remove_range(timeline->spells, 0, count);
}

static void note_end_of_wait(WaitTimeline *timeline, uint64_t time_ns) {
    const Wait *wait = timeline->wait ? g_bytes_get_data(timeline->wait, NULL) : NULL;
    const uint64_t length_ns = time_ns - timeline->blocked_ns;
    if (wait && wait->kind == WAIT_SOCKET && length_ns >= SHORTEST_DELAYED_ACK_NS &&
        length_ns <= LONGEST_DELAYED_ACK_NS)
        credit(timeline, timeline->wait, (Amount){.delayed_acks = 1});
    timeline->blocked_ns = time_ns;
}

static void claim_sighting(WaitTimeline *timeline, uint64_t until_ns) {
    if (!timeline->sighting || timeline->sighted_ns > until_ns) return;
    g_autoptr(GBytes) sighting = g_steal_pointer(&timeline->sighting);
    if (timeline->state != THREAD_BLOCKED || timeline->sighted_ns < timeline->since_ns) return;
    replace(&timeline->wait, g_steal_pointer(&sighting));
    timeline->seen_ns = timeline->sighted_ns;
}

static void close_spell(WaitTimeline *timeline, uint64_t time_ns) {
    time_ns = MAX(time_ns, timeline->since_ns);
    claim_sighting(timeline, time_ns);
    note_end_of_wait(timeline, time_ns);
    Spell spell = {time_ns, time_ns - timeline->since_ns, .wait = g_steal_pointer(&timeline->wait),
                   .preempted = timeline->state == THREAD_QUEUED, .idle_ns = timeline->idle_ns};
    timeline->idle_ns = 0;
    if (timeline->state == THREAD_BLOCKED)
        spell.slack_ns = time_ns - CLAMP(timeline->seen_ns, timeline->since_ns, time_ns);
    timeline->since_ns = time_ns;
    if (timeline->state == THREAD_RUNNING) timeline->running_ns += spell.length_ns;
    if (timeline->state == THREAD_UNKNOWN) credit(timeline, NULL, (Amount){.blocked_ns = spell.length_ns});
    if (timeline->state == THREAD_QUEUED) credit(timeline, timeline->place, (Amount){.queued_ns = spell.length_ns});
    if (timeline->state == THREAD_QUEUED || timeline->state == THREAD_BLOCKED)
        g_array_append_val(timeline->spells, spell);
    else
        clear_spell(&spell);
}

void wait_timeline_switch(WaitTimeline *timeline, ThreadState state, uint64_t time_ns) {
    if (state == THREAD_UNKNOWN || (state == THREAD_RUNNING) == (timeline->state == THREAD_RUNNING))
        timeline->state = THREAD_UNKNOWN;
    if (timeline->state == THREAD_UNKNOWN) timeline->has_total = false;
    close_spell(timeline, time_ns);
    timeline->state = state;
}

bool wait_timeline_wants_look(const WaitTimeline *timeline) {
    if (timeline->state == THREAD_BLOCKED) return !timeline->wait;
    for (guint i = 0; i < timeline->spells->len; i++)
        if (!g_array_index(timeline->spells, Spell, i).preempted) return true;
    return false;
}

void wait_timeline_see(WaitTimeline *timeline, GBytes *wait, uint64_t time_ns) {
    replace(&timeline->sighting, wait);
    timeline->sighted_ns = time_ns;
}

bool wait_timeline_wants_queue_total(const WaitTimeline *timeline) {
    return !timeline->has_total || timeline->spells->len;
}

void wait_timeline_queue_total(WaitTimeline *timeline, int64_t total_ns, uint64_t time_ns) {
    timeline->queue_owed_ns = timeline->has_total ? timeline->queue_owed_ns + total_ns - timeline->queue_total_ns : 0;
    timeline->queue_total_ns = total_ns;
    timeline->total_read_ns = time_ns;
    timeline->has_total = timeline->has_new_total = true;
}

void wait_timeline_caught_up(WaitTimeline *timeline) {
    claim_sighting(timeline, UINT64_MAX);
    if (timeline->has_new_total) settle(timeline, timeline->total_read_ns);
    timeline->has_new_total = false;
}

/* The kernel's totals lag while a thread runs or queues, and are exact once it blocks; so the balance is credited then.
 */
void wait_timeline_tally(WaitTimeline *timeline, ThreadGain gain, uint64_t time_ns) {
    const int64_t elapsed_ns = time_ns - timeline->since_ns;
    timeline->tallied = true;
    timeline->since_ns = time_ns;
    timeline->running_ns += gain.running_ns;
    timeline->balance_ns += elapsed_ns - gain.running_ns - gain.queued_ns - gain.stopped_ns;
    timeline->slices = gain.slices + (gain.slices * FREQUENT_SWITCH_NS > elapsed_ns ? timeline->slices : 0);
    credit(timeline, timeline->place, (Amount){.queued_ns = gain.queued_ns});
    if (gain.moved) note_end_of_wait(timeline, time_ns);
    if (gain.moved || timeline->sighting) replace(&timeline->wait, g_steal_pointer(&timeline->sighting));
    if (!gain.blocked || !timeline->wait || timeline->balance_ns <= 0) return;
    const int64_t blocked_ns = MIN(timeline->balance_ns, MOST_LOOKS_OWED * elapsed_ns);
    credit(timeline, timeline->wait, (Amount){blocked_ns, gain.moved ? blocked_ns : 0, .count = timeline->slices});
    timeline->slices = 0;
    credit(timeline, NULL, (Amount){timeline->balance_ns - blocked_ns});
    timeline->balance_ns = 0;
}

void wait_timeline_charge(WaitTimeline *timeline, int64_t idle_ns) {
    if (timeline->wait && timeline->tallied)
        credit(timeline, timeline->wait, (Amount){.idle_ns = idle_ns});
    else
        timeline->idle_ns += idle_ns;
}

/* A long wait, or a long run, is written in parts, so that it falls in the right range of time. */
static void credit_so_far(WaitTimeline *timeline, uint64_t time_ns) {
    if (time_ns <= timeline->since_ns || !(timeline->wait || timeline->state == THREAD_RUNNING)) return;
    if (timeline->wait)
        credit(timeline, timeline->wait, (Amount){time_ns - timeline->since_ns, .idle_ns = timeline->idle_ns});
    else
        timeline->running_ns += time_ns - timeline->since_ns;
    timeline->idle_ns = 0;
    timeline->since_ns = time_ns;
}

/* What was missed after the last sighting of its class goes to that one, or to that of a class beside it. */
static void credit_the_rest(WaitTimeline *timeline, uint64_t time_ns) {
    close_spell(timeline, time_ns);
    settle(timeline, UINT64_MAX);
    LengthClass *classes = timeline->classes;
    for (int i = 0; i < LENGTH_CLASSES; i++)
        credit_missed(timeline, &classes[i],
                      classes[i].last_seen ?: classes[MAX(i - 1, 0)].last_seen ?: classes[MIN(i + 1, LENGTH_CLASSES - 1)].last_seen);
}

static void write_note(WaitTimeline *timeline, GBytes *key, WaitNote note, int64_t length_ns, WaitWriter write,
                       void *context) {
    size_t size;
    const Wait *wait = g_bytes_get_data(key, &size);
    if (timeline->tallied) note.least_count = note.count, note.count = UNKNOWN;
    note.running_ns = timeline->running_ns;
    timeline->running_ns = 0;
    write(context, &note, length_ns, wait->frames, (size - sizeof *wait) / sizeof *wait->frames);
}

void wait_timeline_write(WaitTimeline *timeline, uint64_t time_ns, bool last, WaitWriter write, void *context) {
    if (!timeline->tallied) (last ? credit_the_rest : credit_so_far)(timeline, time_ns);
    if (last && timeline->balance_ns > 0) credit(timeline, NULL, (Amount){timeline->balance_ns});
    GBytes *key;
    const Amount *amount;
    for (GHashTableIter each = iterator_over(timeline->amounts);
         g_hash_table_iter_next(&each, (void **)&key, (void **)&amount);) {
        const Wait *wait = g_bytes_get_data(key, NULL);
        const WaitNote note = {wait->kind,
                               (char *)wait->call,
                               (char *)wait->target,
                               (char *)wait->state,
                               amount->count,
                               amount->estimated_ns,
                               .idle_ns = amount->idle_ns,
                               .for_work = wait->for_work,
                               .delayed_acks = amount->delayed_acks};
        if (amount->blocked_ns > 0 || amount->idle_ns > 0 || amount->delayed_acks)
            write_note(timeline, key, note, amount->blocked_ns, write, context);
        if (amount->queued_ns > 0)
            write_note(timeline, key, (WaitNote){WAIT_RUN_QUEUE}, amount->queued_ns, write, context);
    }
    if (timeline->running_ns) write_note(timeline, timeline->place, (WaitNote){WAIT_RUN_QUEUE}, 0, write, context);
    g_hash_table_remove_all(timeline->amounts);
}
