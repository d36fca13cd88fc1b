#include "offcpu/wait_timeline.h"

enum {
    SHORTEST_CLASS_NS = 32768, /* a look takes about half of this; each further class of lengths is twice the last */
    LENGTH_CLASSES = 20,
    MOST_LOOKS_OWED = 8, /* without records: more time than this between sightings was not spent in such waits */
};

typedef struct {
    int64_t blocked_ns, estimated_ns, queued_ns, count;
} Amount;

/* A wait that has ended, and has yet to lose its time in the run queue. */
typedef struct {
    uint64_t end_ns;
    int64_t length_ns;
    int64_t slack_ns; /* the most of it that can have been in the queue */
    GBytes *wait;     /* NULL if it was not seen */
    bool preempted;   /* then all of it was, and it has been booked */
} Spell;

typedef struct {
    Amount missed;
    GBytes *last_seen;
} LengthClass;

struct WaitBook {
    ThreadState state;
    uint64_t since_ns;
    GBytes *wait, *sighting; /* what it is blocked in; and what a look saw, until the records say when that was */
    uint64_t seen_ns, sighted_ns;
    GBytes *place;
    GArray *spells;
    bool tallied, has_total, has_new_total;
    int64_t queue_total_ns, queue_owed_ns;
    uint64_t total_read_ns;
    int64_t balance_ns; /* without records: neither on a CPU nor queued, and not yet booked */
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

WaitBook *wait_book_create(ThreadState state, uint64_t time_ns) {
    WaitBook *book = g_new(WaitBook, 1);
    *book = (WaitBook){state, time_ns, .place = wait_create(&(Wait){.kind = WAIT_RUN_QUEUE}, NULL, 0),
                       .spells = g_array_new(false, false, sizeof(Spell)),
                       .amounts =
                           g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, g_free)};
    g_array_set_clear_func(book->spells, clear_spell);
    return book;
}

void wait_book_destroy(WaitBook *book) {
    for (int i = 0; i < LENGTH_CLASSES; i++) g_bytes_unref(book->classes[i].last_seen);
    g_bytes_unref(book->wait);
    g_bytes_unref(book->sighting);
    g_bytes_unref(book->place);
    g_array_unref(book->spells);
    g_hash_table_unref(book->amounts);
    g_free(book);
}

ThreadState wait_book_state(const WaitBook *book) {
    return book->state;
}

static void amount_add(Amount *total, Amount part) {
    *total = (Amount){total->blocked_ns + part.blocked_ns, total->estimated_ns + part.estimated_ns,
                      total->queued_ns + part.queued_ns, total->count + part.count};
}

/* With no wait it is unattributed. */
static void credit(WaitBook *book, GBytes *wait, Amount amount) {
    g_autoptr(GBytes) key = wait ? g_bytes_ref(wait) : wait_create(&(Wait){.kind = WAIT_UNATTRIBUTED}, NULL, 0);
    Amount *total = g_hash_table_lookup(book->amounts, key);
    if (!total) g_hash_table_insert(book->amounts, g_bytes_ref(key), total = g_new0(Amount, 1));
    amount_add(total, amount);
}

/* The first place also takes the time in the queue that came before it. */
void wait_book_place(WaitBook *book, const uint64_t *frames, size_t depth) {
    if (!depth) return;
    Amount *placeless =
        g_bytes_get_size(book->place) == sizeof(Wait) ? g_hash_table_lookup(book->amounts, book->place) : NULL;
    replace(&book->place, wait_create(&(Wait){.kind = WAIT_RUN_QUEUE}, frames, depth));
    if (!placeless) return;
    credit(book, book->place, *placeless);
    *placeless = (Amount){0};
}

static void credit_missed(WaitBook *book, LengthClass *class, GBytes *wait) {
    if (wait) class->missed.estimated_ns = class->missed.blocked_ns;
    if (class->missed.count) credit(book, wait, class->missed);
    class->missed = (Amount){0};
}

static void book_spell(WaitBook *book, const Spell *spell, int64_t queued_ns) {
    const Amount amount = {.blocked_ns = spell->length_ns - queued_ns, .queued_ns = queued_ns, .count = 1};
    const gulong multiple = amount.blocked_ns / SHORTEST_CLASS_NS;
    LengthClass *class = &book->classes[multiple ? MIN(g_bit_storage(multiple), LENGTH_CLASSES - 1) : 0];
    if (!spell->wait) {
        amount_add(&class->missed, amount);
        return;
    }
    credit(book, spell->wait, amount);
    credit_missed(book, class, spell->wait);
    replace(&class->last_seen, g_bytes_ref(spell->wait));
}

static int tighter_first(const void *a, const void *b) {
    return larger_first(((const Spell *)b)->slack_ns, ((const Spell *)a)->slack_ns);
}

/* How long a woken thread queues does not depend on how long it waited, so each wait bears an equal part. */
static void settle(WaitBook *book, uint64_t until_ns) {
    Spell *spells = (Spell *)book->spells->data;
    guint count = 0;
    for (; count < book->spells->len && spells[count].end_ns <= until_ns; count++)
        if (spells[count].preempted) book->queue_owed_ns -= spells[count].length_ns;
    book->queue_owed_ns = MAX(book->queue_owed_ns, 0);
    if (!count) return;
    qsort(spells, count, sizeof *spells, tighter_first);
    for (guint i = 0; i < count; i++) {
        const int64_t queued_ns = MIN(spells[i].slack_ns, book->queue_owed_ns / (count - i));
        book->queue_owed_ns -= queued_ns;
        if (!spells[i].preempted) book_spell(book, &spells[i], queued_ns);
    }
    g_array_remove_range(book->spells, 0, count);
}

static void claim_sighting(WaitBook *book, uint64_t until_ns) {
    if (!book->sighting || book->sighted_ns > until_ns) return;
    g_autoptr(GBytes) sighting = g_steal_pointer(&book->sighting);
    if (book->state != THREAD_BLOCKED || book->sighted_ns < book->since_ns) return;
    replace(&book->wait, g_steal_pointer(&sighting));
    book->seen_ns = book->sighted_ns;
}

static void close_spell(WaitBook *book, uint64_t time_ns) {
    time_ns = MAX(time_ns, book->since_ns);
    claim_sighting(book, time_ns);
    Spell spell = {time_ns, time_ns - book->since_ns, .wait = g_steal_pointer(&book->wait),
                   .preempted = book->state == THREAD_QUEUED};
    if (book->state == THREAD_BLOCKED) spell.slack_ns = time_ns - CLAMP(book->seen_ns, book->since_ns, time_ns);
    book->since_ns = time_ns;
    if (book->state == THREAD_RUNNING) book->running_ns += spell.length_ns;
    if (book->state == THREAD_UNKNOWN) credit(book, NULL, (Amount){.blocked_ns = spell.length_ns});
    if (book->state == THREAD_QUEUED) credit(book, book->place, (Amount){.queued_ns = spell.length_ns});
    if (book->state == THREAD_QUEUED || book->state == THREAD_BLOCKED)
        g_array_append_val(book->spells, spell);
    else
        clear_spell(&spell);
}

void wait_book_switch(WaitBook *book, ThreadState state, uint64_t time_ns) {
    if (state == THREAD_UNKNOWN || (state == THREAD_RUNNING) == (book->state == THREAD_RUNNING))
        book->state = THREAD_UNKNOWN;
    if (book->state == THREAD_UNKNOWN) book->has_total = false;
    close_spell(book, time_ns);
    book->state = state;
}

bool wait_book_wants_look(const WaitBook *book) {
    if (book->state == THREAD_BLOCKED) return !book->wait;
    for (guint i = 0; i < book->spells->len; i++)
        if (!g_array_index(book->spells, Spell, i).preempted) return true;
    return false;
}

void wait_book_see(WaitBook *book, GBytes *wait, uint64_t time_ns) {
    replace(&book->sighting, wait);
    book->sighted_ns = time_ns;
}

bool wait_book_wants_queue_total(const WaitBook *book) {
    return !book->has_total || book->spells->len;
}

void wait_book_queue_total(WaitBook *book, int64_t total_ns, uint64_t time_ns) {
    book->queue_owed_ns = book->has_total ? book->queue_owed_ns + total_ns - book->queue_total_ns : 0;
    book->queue_total_ns = total_ns;
    book->total_read_ns = time_ns;
    book->has_total = book->has_new_total = true;
}

void wait_book_caught_up(WaitBook *book) {
    claim_sighting(book, UINT64_MAX);
    if (book->has_new_total) settle(book, book->total_read_ns);
    book->has_new_total = false;
}

/* The kernel's totals lag while a thread runs or queues, and are exact once it blocks; so the balance is booked then.
 */
void wait_book_tally(WaitBook *book, ThreadGain gain, uint64_t time_ns) {
    const int64_t elapsed_ns = time_ns - book->since_ns;
    book->tallied = true;
    book->since_ns = time_ns;
    book->running_ns += gain.running_ns;
    book->balance_ns += elapsed_ns - gain.running_ns - gain.queued_ns;
    credit(book, book->place, (Amount){.queued_ns = gain.queued_ns});
    if (gain.moved || book->sighting) replace(&book->wait, g_steal_pointer(&book->sighting));
    if (!gain.blocked || !book->wait || book->balance_ns <= 0) return;
    const int64_t blocked_ns = MIN(book->balance_ns, MOST_LOOKS_OWED * elapsed_ns);
    credit(book, book->wait, (Amount){blocked_ns, gain.moved ? blocked_ns : 0});
    credit(book, NULL, (Amount){book->balance_ns - blocked_ns});
    book->balance_ns = 0;
}

/* A long wait, or a long run, is written in parts, so that it falls in the right range of time. */
static void book_so_far(WaitBook *book, uint64_t time_ns) {
    if (time_ns <= book->since_ns || !(book->wait || book->state == THREAD_RUNNING)) return;
    if (book->wait)
        credit(book, book->wait, (Amount){time_ns - book->since_ns});
    else
        book->running_ns += time_ns - book->since_ns;
    book->since_ns = time_ns;
}

/* What was missed after the last sighting of its class goes to that one, or to that of a class beside it. */
static void book_the_rest(WaitBook *book, uint64_t time_ns) {
    close_spell(book, time_ns);
    settle(book, UINT64_MAX);
    LengthClass *classes = book->classes;
    for (int i = 0; i < LENGTH_CLASSES; i++)
        credit_missed(book, &classes[i],
                      classes[i].last_seen ?: classes[MAX(i - 1, 0)].last_seen ?: classes[MIN(i + 1, LENGTH_CLASSES - 1)].last_seen);
}

static void write_note(WaitBook *book, GBytes *key, WaitNote note, int64_t length_ns, WaitWriter write, void *context) {
    size_t size;
    const Wait *wait = g_bytes_get_data(key, &size);
    if (book->tallied) note.count = UNKNOWN;
    note.running_ns = book->running_ns;
    book->running_ns = 0;
    write(context, &note, length_ns, wait->frames, (size - sizeof *wait) / sizeof *wait->frames);
}

void wait_book_write(WaitBook *book, uint64_t time_ns, bool last, WaitWriter write, void *context) {
    if (!book->tallied) (last ? book_the_rest : book_so_far)(book, time_ns);
    if (last && book->balance_ns > 0) credit(book, NULL, (Amount){book->balance_ns});
    GBytes *key;
    const Amount *amount;
    for (GHashTableIter each = iterator_over(book->amounts);
         g_hash_table_iter_next(&each, (void **)&key, (void **)&amount);) {
        const Wait *wait = g_bytes_get_data(key, NULL);
        const WaitNote note = {wait->kind,          (char *)wait->call, (char *)wait->target,
                               (char *)wait->state, amount->count,      amount->estimated_ns};
        if (amount->blocked_ns > 0) write_note(book, key, note, amount->blocked_ns, write, context);
        if (amount->queued_ns > 0) write_note(book, key, (WaitNote){WAIT_RUN_QUEUE}, amount->queued_ns, write, context);
    }
    if (book->running_ns) write_note(book, book->place, (WaitNote){WAIT_RUN_QUEUE}, 0, write, context);
    g_hash_table_remove_all(book->amounts);
}
