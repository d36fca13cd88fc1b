/* speedscope's file format: shared frames, and a "sampled" profile for each thread. */
#include "render/export/export.h"

static void put_frames(GString *out, const StackTable *table) {
    for (guint i = 0; i < table->frames->len; i++) {
        const TableFrame *frame = TABLE_AT(table->frames, TableFrame, i);
        export_json_text(g_string_append(out, i ? ",{\"name\":" : "{\"name\":"), frame->function);
        if (frame->file || frame->library)
            export_json_text(g_string_append(out, ",\"file\":"), frame->file ?: frame->library);
        g_string_append_printf(out, frame->line > 0 ? ",\"line\":%d}" : "}", frame->line);
    }
}

static void put_stack(GString *out, const StackTable *table, int32_t index) {
    const TableStack *stack = TABLE_AT(table->stacks, TableStack, index);
    if (stack->caller != NO_CALLER) put_stack(out, table, stack->caller);
    g_string_append_printf(out, "%c%d", stack->caller == NO_CALLER ? '[' : ',', stack->frame);
}

/* Neighbours with the same stack look like one sample anyway. Returns the total weight. */
static double put_samples(GString *out, const StackTable *table, const GPtrArray *samples) {
    g_autoptr(GString) weights = g_string_new(NULL);
    double pending = 0, total = 0;
    g_string_append(out, "\"samples\":[");
    FOR_EACH (const TableSample, sample, samples) {
        pending += isnan(table->ns_each) ? sample->weight : round(table_sample_ns(table, sample));
        if (sample_index + 1 < samples->len &&
            ((TableSample *)samples->pdata[sample_index + 1])->stack == sample->stack)
            continue;
        put_stack(g_string_append(out, weights->len ? "," : ""), table, sample->stack);
        g_string_append_c(out, ']');
        g_string_append_printf(weights, "%s%.0f", weights->len ? "," : "", pending);
        total += pending, pending = 0;
    }
    g_string_append_printf(out, "],\"weights\":[%s]", weights->str);
    return total;
}

static void put_profile(GString *out, const StackTable *table, const GPtrArray *samples) {
    const TableThread *thread = TABLE_AT(table->threads, TableThread, ((TableSample *)samples->pdata[0])->thread);
    g_autofree char *name = table->is_sampled ? g_strdup_printf("%s (%d/%d)", thread->name, thread->pid, thread->tid)
                                              : g_strdup(thread->name);
    export_json_text(g_string_append(out, "{\"type\":\"sampled\",\"name\":"), name);
    g_string_append_printf(out, ",\"unit\":\"%s\",", isnan(table->ns_each) ? "none" : "nanoseconds");
    const double total = put_samples(out, table, samples);
    g_string_append_printf(out, ",\"startValue\":0,\"endValue\":%.0f}", total);
}

void export_speedscope(GString *out, const StackTable *table) {
    g_string_append(out, "{\"$schema\":\"https://www.speedscope.app/file-format-schema.json\","
                         "\"exporter\":\"cpuwhy@" CPUWHY_VERSION "\",\"name\":");
    export_json_text(out, table->title);
    put_frames(g_string_append(out, ",\"shared\":{\"frames\":["), table);
    g_string_append(out, "]},\"profiles\":[");
    g_autoptr(GPtrArray) threads = export_samples_by_thread(table);
    guint busiest = 0;
    FOR_EACH (const GPtrArray, samples, threads) {
        put_profile(g_string_append(out, samples_index ? ",\n" : "\n"), table, samples);
        if (samples->len > ((GPtrArray *)threads->pdata[busiest])->len) busiest = samples_index;
    }
    g_string_append_printf(out, "],\"activeProfileIndex\":%u}\n", busiest);
}
