/* Lists of events, as -e takes them, on a hybrid CPU. */
#include "fuzz.h"

#include "../support/fake_pmu.h"
#include "count/event.h"

static void parse(Pmus *pmus, const char *list) {
    g_autoptr(GPtrArray) events = events_create();
    g_autoptr(GError) error = NULL;
    const bool parsed = events_parse(pmus, list, events, &error);
    g_assert_true(parsed ? events->len && !error : error != NULL);
    FOR_EACH (const Event, event, events) g_free(event_encoding(event));
    Event *named = event_for_formula(pmus, pmus->cores->pdata[0], list);
    if (named) event_destroy(named);
}

void fuzz_events(const GString *input) {
    static Pmus *pmus;
    if (!pmus) {
        fake_pmu_start("GenuineIntel-6-97-2", true);
        fake_pmu_add_slots("cpu_core");
        fake_pmu_write("/sys/kernel/tracing/events/sched/sched_switch/id", "300");
        fake_pmu_write("kprobe/type", "6");
        fake_pmu_write("kprobe/format/retprobe", "config:0");
        atexit(fake_pmu_stop);
        pmus = pmus_create();
    }
    if (!strstr(input->str, "probe:/")) parse(pmus, input->str);
}
