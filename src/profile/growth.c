#include "profile/growth.h"

#include "base/reals.h"

#define SIGNIFICANT_Z 3.8 /* some tens of registers are tried */
#define LEAST_CHANGE 1.6  /* from the first quarter to the last; with quadratic time a length changes by 2.6 */

enum { FEWEST_SAMPLES = 48, MOST_COMPARED = 600, NEARBY_CODE_BYTES = 384, FEWEST_BESIDE = 16, SHORTEST_SCAN = 24 };

static bool is_notable(double change) {
    return change >= LEAST_CHANGE || change <= 1 / LEAST_CHANGE;
}

static bool is_near(uint64_t a, uint64_t b) {
    return a - b + NEARBY_CODE_BYTES < 2 * NEARBY_CODE_BYTES;
}

/* A register means one thing only within one loop. */
static GPtrArray *in_hottest_code(const LoggedSample *samples, const SamplePart *parts, size_t count) {
    g_autoptr(GPtrArray) within = g_ptr_array_new();
    for (size_t i = 0; i < count; i++)
        if (parts[i] == SAMPLE_WITHIN && samples[i].registers.known) g_ptr_array_add(within, (void *)&samples[i]);
    uint64_t hottest = 0;
    guint most = 0;
    for (guint i = 0; i < within->len; i += 1 + within->len / 32) {
        const uint64_t pc = ((const LoggedSample *)within->pdata[i])->registers.pc;
        guint near = 0;
        FOR_EACH (const LoggedSample, other, within) near += is_near(other->registers.pc, pc);
        if (near > most) most = near, hottest = pc;
    }
    GPtrArray *chosen = g_ptr_array_new();
    FOR_EACH (LoggedSample, sample, within)
        if (is_near(sample->registers.pc, hottest) && 3 * most >= within->len) g_ptr_array_add(chosen, sample);
    return chosen;
}

/* Mann and Kendall's test for a trend, as a normal deviate. */
static double trend_z(const double *values, size_t count) {
    const size_t step = 1 + count / MOST_COMPARED;
    double score = 0, n = 0;
    for (size_t i = 0; i < count; i += step, n++)
        for (size_t j = i + step; j < count; j += step) score += larger_first(values[i], values[j]);
    return score / sqrt(n * (n - 1) * (2 * n + 5) / 18);
}

typedef struct {
    double *steps, *sizes, *times; /* from each sample to its thread's next */
    size_t count, rises, falls;
} Movement;

/* A register that mostly moves one way goes round slowly, and its steps show the rate of sampling, not its range. */
static double scan_change(const Movement *movement, double *z) {
    const size_t count = movement->count, quarter = count / 4;
    if (MAX(movement->rises, movement->falls) > 2 * MIN(movement->rises, movement->falls)) return NAN;
    size_t turns = 0;
    for (size_t i = 1; i < count; i++) turns += (movement->steps[i] > 0) != (movement->steps[i - 1] > 0);
    const double first = median(movement->sizes, quarter), middle = median(movement->sizes + quarter, 2 * quarter),
                 last = median(movement->sizes + count - quarter, quarter);
    const bool steady =
        (middle - first) * (last - middle) > 0 && fmin(first, last) > 0 && fmax(first, last) < 20 * fmin(first, last);
    if (3 * turns < count || !steady || fmax(first, last) < SHORTEST_SCAN || !is_notable(last / first)) return NAN;
    *z = trend_z(movement->sizes, count) * (last > first ? 1 : -1);
    return last / first;
}

static double rate_over(const Movement *movement, size_t from, size_t count, double sign) {
    double moved = 0, seconds = 0;
    g_autofree double *rates = g_new(double, count);
    for (size_t i = 0; i < count; i++) rates[i] = ratio(sign * movement->steps[from + i], movement->times[from + i]);
    const double most = 8 * quantile(rates, count, 0.9); /* a pointer also leaps, when its array is moved */
    for (size_t i = 0; i < count; i++)
        if (rates[i] >= 0 && rates[i] <= most)
            moved += sign * movement->steps[from + i], seconds += movement->times[from + i];
    return ratio(moved, seconds);
}

static double pace_change(const Movement *movement) {
    const size_t count = movement->count, quarter = count / 4, rises = movement->rises, falls = movement->falls;
    if (10 * MIN(rises, falls) > MAX(rises, falls) || 2 * MAX(rises, falls) < count) return NAN;
    const double sign = rises > falls ? 1 : -1;
    const double first = rate_over(movement, 0, quarter, sign), second = rate_over(movement, quarter, quarter, sign),
                 third = rate_over(movement, 2 * quarter, quarter, sign),
                 last = rate_over(movement, count - quarter, quarter, sign);
    const bool steady = (second - first) * (last - first) > 0 && (last - second) * (last - first) > 0 &&
                        (third - first) * (last - first) > 0;
    const double change = ratio(last, first);
    return steady && change > 0.1 && change < 10 && is_notable(change) ? change : NAN;
}

typedef struct {
    const LoggedSample *from, *to;
} SamplePair;

static GArray *pairs_by_thread(const GPtrArray *samples) {
    GArray *pairs = g_array_new(false, false, sizeof(SamplePair));
    g_autoptr(GHashTable) latest = g_hash_table_new(NULL, NULL);
    FOR_EACH (LoggedSample, sample, samples) {
        const SamplePair pair = {g_hash_table_lookup(latest, GINT_TO_POINTER(sample->tid)), sample};
        if (pair.from) g_array_append_val(pairs, pair);
        g_hash_table_insert(latest, GINT_TO_POINTER(sample->tid), sample);
    }
    return pairs;
}

static void follow_register(const SamplePair *pairs, int number, Movement *movement) {
    movement->rises = movement->falls = 0;
    for (size_t i = 0; i < movement->count; i++) {
        const LoggedSample *from = pairs[i].from, *to = pairs[i].to;
        movement->steps[i] = (double)(int64_t)(to->registers.general[number] - from->registers.general[number]);
        movement->sizes[i] = fabs(movement->steps[i]);
        movement->times[i] = to->time_s - from->time_s;
        movement->rises += movement->steps[i] > 0;
        movement->falls += movement->steps[i] < 0;
    }
}

static void read_registers(const GArray *pairs, Trends *growth) {
    const size_t count = pairs->len;
    g_autofree double *room = g_new(double, 3 * count);
    Movement movement = {room, room + count, room + 2 * count, count};
    double best_z = SIGNIFICANT_Z;
    for (int number = 0; number < register_roles.count; number++) {
        double z = 0;
        if (number == register_roles.stack_pointer) continue;
        follow_register(&g_array_index(pairs, SamplePair, 0), number, &movement);
        const double scan = scan_change(&movement, &z), pace = pace_change(&movement);
        if (z > best_z) best_z = z, growth->scan = scan;
        if (!isnan(pace) && !(fabs(log(pace)) > fabs(log(growth->pace)))) growth->pace = pace;
    }
}

/* Positions are counted in samples of the code in question, between its first few and its last. */
static double change_beside(const SamplePart *parts, size_t count) {
    double within = 0, seen = 0, beside = 0, sum = 0, thirds[3] = {0};
    for (size_t i = 0; i < count; i++) within += parts[i] == SAMPLE_WITHIN;
    for (size_t i = 0; i < count; i++) {
        seen += parts[i] == SAMPLE_WITHIN;
        if (parts[i] != SAMPLE_BESIDE || seen < 2 + within / 100 || seen > within - 2 - within / 100) continue;
        beside++;
        sum += seen / within;
        thirds[(int)(3 * seen / within)]++;
    }
    const double z = (sum / beside - 0.5) * sqrt(12 * beside / (1 + beside / within)),
                 change = ratio(thirds[2], thirds[0]);
    const bool throughout =
        fmin(fmin(thirds[0], thirds[2]), thirds[1]) >= 0.08 * beside && thirds[1] < fmax(thirds[0], thirds[2]);
    return within >= FEWEST_SAMPLES && beside >= FEWEST_BESIDE && throughout && fabs(z) > SIGNIFICANT_Z - 0.8 &&
                   is_notable(change)
               ? change
               : NAN;
}

Trends growth_of(const LoggedSample *samples, const SamplePart *parts, size_t count) {
    Trends growth = {NAN, NAN, change_beside(parts, count)};
    g_autoptr(GPtrArray) chosen = in_hottest_code(samples, parts, count);
    g_autoptr(GArray) pairs = pairs_by_thread(chosen);
    if (pairs->len >= FEWEST_SAMPLES) read_registers(pairs, &growth);
    return growth;
}
