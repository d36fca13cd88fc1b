#include "profile/sample_log.h"

enum { MOST_SAMPLES = 4096 };

void sample_log_add(SampleLog *log, const LoggedSample *sample) {
    if (log->offered++ % (UINT64_C(1) << log->thinnings)) return;
    if (!log->samples) log->samples = g_array_new(false, false, sizeof(LoggedSample));
    g_array_append_vals(log->samples, sample, 1);
    if (log->samples->len < MOST_SAMPLES) return;
    LoggedSample *samples = (LoggedSample *)(void *)log->samples->data;
    for (size_t i = 0; i < MOST_SAMPLES / 2; i++) samples[i] = samples[2 * i];
    g_array_set_size(log->samples, MOST_SAMPLES / 2);
    log->thinnings++;
}

void sample_log_clear(SampleLog *log) {
    g_clear_pointer(&log->samples, g_array_unref);
}
