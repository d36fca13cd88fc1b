#include "render/profile_tables.h"

#include "base/units.h"
#include "model/time_base.h"
#include "render/cells.h"

#include <inttypes.h>

#define LEAST_SHARE 0.005

enum { ROWS = 12, INDENT = 3 };

static void render_hot(const Terminal *terminal, const char *title, const GPtrArray *places, double total_s,
                       guint most) {
    if (places->len) terminal_print(terminal, STYLE_BOLD, "\n%s\n", title);
    Table *table = table_create_unheaded(">share|where|source");
    FOR_EACH (const HotPlace, hot, places) {
        if (hot_index >= most || (hot_index > 0 && hot->seconds < LEAST_SHARE * total_s)) break;
        table_cell(table, STYLE_PLAIN, "%.1f%%", 100 * hot->seconds / total_s);
        table_place(table, hot->where);
        table_cell(table, STYLE_PLAIN, "%s", hot->where && hot->where->text ? hot->where->text : "");
    }
    table_finish(table, terminal, INDENT);
}

/* Without line numbers, a function says more than one instruction of it. */
void render_hot_lines(const Terminal *terminal, const Run *run, guint most) {
    const Profile *profile = run->profile;
    const Place *first = profile->lines->len ? ((HotPlace *)profile->lines->pdata[0])->where : NULL;
    if (first && first->file)
        render_hot(terminal, "Hot lines", profile->lines, judged_seconds(run), most);
    else
        render_hot(terminal, "Hot functions", profile->functions, judged_seconds(run), most);
}

static void render_loops(const Terminal *terminal, const Profile *profile, double total_s) {
    if (profile->loops->len) terminal_print(terminal, STYLE_BOLD, "\nHot loops: one iteration, in cycles\n");
    Table *table =
        table_create(">time|>instructions|>issue|>+chains|>+divider|>+hazards|>+mispredicts|>+misses|>measured|where");
    FOR_EACH (const Loop, loop, profile->loops) {
        if (loop_index >= ROWS || loop->seconds < LEAST_SHARE * total_s) break;
        if (isnan(loop->trips) || !(loop->model.issue > 0)) continue;
        const ModelCycles *model = &loop->model;
        const double totals[] = {model->issue,   model->chain,       model->divider,
                                 model->hazards, model->mispredicts, loop->with_misses};
        table_cell(table, STYLE_PLAIN, "%.1f%%", 100 * loop->seconds / total_s);
        table_figure(table, loop->instructions);
        double total = 0;
        for (size_t i = 0; i < G_N_ELEMENTS(totals); i++) table_figure(table, total = fmax(total, totals[i]));
        table_figure(table, loop->cycles);
        table_place(table, loop->where);
    }
    table_finish(table, terminal, INDENT);
}

static void render_activities(const Terminal *terminal, const Profile *profile, double total_s) {
    Table *table = table_create_unheaded(">share|kind|call|target|where");
    FOR_EACH (const ActivityUse, activity, profile->activities) {
        if (activity_index >= ROWS || activity->seconds < LEAST_SHARE * total_s) break;
        if (activity_index == 0) terminal_print(terminal, STYLE_BOLD, "\nAllocator, kernel and waits\n");
        table_cell(table, STYLE_PLAIN, "%.1f%%", 100 * activity->seconds / total_s);
        table_cell(table, STYLE_PLAIN, "%s", activity_names[activity->kind]);
        table_cell(table, STYLE_PLAIN, "%s", activity->name ?: "");
        table_cell(table, STYLE_PLAIN, "%s", activity->target ?: "");
        table_place(table, activity->where);
    }
    table_finish(table, terminal, INDENT);
}

static void render_threads(const Terminal *terminal, const Profile *profile) {
    if (profile->thread_count < 2) return;
    terminal_print(terminal, STYLE_BOLD, "\nBusiest of %" PRId64 " threads in %" PRId64 " processes\n",
                   profile->thread_count, profile->process_count);
    Table *table = table_create(">process|>thread|name|>on a CPU|>ready");
    FOR_EACH (const ThreadUse, thread, profile->threads) {
        if (thread_index >= ROWS) break;
        table_cell(table, STYLE_PLAIN, "%" PRId64, thread->process);
        table_cell(table, STYLE_PLAIN, "%" PRId64, thread->id);
        table_cell(table, STYLE_PLAIN, "%s", thread->name ?: "");
        table_cell(table, STYLE_PLAIN, "%s", format_seconds(thread->cpu_s).text);
        table_cell(table, STYLE_PLAIN, "%s", format_seconds(thread->ready_s).text);
    }
    table_finish(table, terminal, INDENT);
}

static void render_effort(const Terminal *terminal, const Profile *profile) {
    if (!profile->events->len) return;
    terminal_print(terminal, STYLE_PLAIN, "\n");
    terminal_paragraph(terminal, STYLE_DIM, 0, "%s samples; %s instructions in %s replays, timed as on %s.",
                       format_count(((SampledEvent *)profile->events->pdata[0])->samples).text,
                       format_rounded(profile->steps).text, format_count(profile->replays).text,
                       profile->costs ? profile->costs->name : "a generic core");
}

void render_profile_tables(const Terminal *terminal, const Run *run) {
    const Profile *profile = run->profile;
    const double total_s = judged_seconds(run);
    render_hot(terminal, "Hot lines", profile->lines, total_s, ROWS);
    render_hot(terminal, "Hot functions", profile->functions, total_s, ROWS);
    render_loops(terminal, profile, total_s);
    render_activities(terminal, profile, total_s);
    render_threads(terminal, profile);
    render_effort(terminal, profile);
}
