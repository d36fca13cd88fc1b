#include "diagnose/surroundings.h"

#include "model/units.h"

#define BUSY_SIBLING_SHARE 0.25

G_GNUC_PRINTF(2, 3) static void warn(Run *run, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    if (!g_ptr_array_find_with_equal_func(run->warnings, text, g_str_equal, NULL))
        g_ptr_array_add(run->warnings, g_steal_pointer(&text));
}

void warn_of_surroundings(Run *run) {
    if (!run->machine) return;
    const During *during = &run->machine->during;
    if (during->sibling_busy_share >= BUSY_SIBLING_SHARE)
        warn(run, "Other work kept the sibling threads of the program's cores busy for %.0f%% of the run.",
             100 * during->sibling_busy_share);
    if (during->thermal_throttles > 0) warn(run, "The CPU overheated during the run, and lowered its clock.");
    if (during->swapped_pages > 0)
        warn(run, "The machine swapped %s pages during the run.", format_count(during->swapped_pages).text);
}
