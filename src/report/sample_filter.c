#include "report/sample_filter.h"

#include "symbols/names.h"

#include <stdlib.h>

/* By whole items, so that a name may have commas of its own. */
static bool has_name(const char *list, const char *name) {
    const size_t length = name ? strlen(name) : 0;
    for (const char *at = list; length && (at = strstr(at, name)); at++)
        if ((at == list || at[-1] == ',') && (!at[length] || at[length] == ',')) return true;
    return false;
}

static bool has_number(const char *list, long number) {
    for (char *rest = (char *)list; *rest; rest += *rest == ',') {
        const long first = strtol(rest, &rest, 10), last = *rest == '-' ? strtol(rest + 1, &rest, 10) : first;
        if (number >= first && number <= last) return true;
    }
    return false;
}

static bool has_function(const char *list, CodeAddress code) {
    Symbol symbol;
    if (!code.module || !module_function(code.module, code.offset, &symbol)) return false;
    return has_name(list, symbol.name) || has_name(list, symbol.linker_name) ||
           (symbol.linker_name && name_is_mangled(symbol.linker_name) &&
            has_name(list, precise_name(symbol.linker_name)));
}

bool sample_filter_check(const SampleFilter *filter, GError **error) {
    const char *const lists[] = {filter->processes, filter->threads, filter->cpus};
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
        if (lists[i] && !g_regex_match_simple("^(\\d+(-\\d+)?)(,(?1))*\\z", lists[i], G_REGEX_RAW, 0))
            return fail(error, "'%s' is not a list of numbers, such as 3,8-10", lists[i]);
    return true;
}

bool sample_filter_is_set(const SampleFilter *filter) {
    return memcmp(filter, &(SampleFilter){0}, sizeof *filter) != 0;
}

bool sample_filter_keeps(const SampleFilter *filter, const RecordedSample *sample) {
    const char *library = sample->code.module ? module_path(sample->code.module) : "[unknown]";
    return (!filter->commands || has_name(filter->commands, sample->thread->name)) &&
           (!filter->processes || has_number(filter->processes, sample->record->pid)) &&
           (!filter->threads || has_number(filter->threads, sample->record->tid)) &&
           (!filter->cpus || has_number(filter->cpus, sample->record->cpu)) &&
           (!filter->libraries || has_name(filter->libraries, library) ||
            has_name(filter->libraries, basename(library))) &&
           (!filter->functions || has_function(filter->functions, sample->code));
}
