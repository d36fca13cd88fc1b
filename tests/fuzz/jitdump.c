/* A JIT compiler's log of its functions. */
#include "fuzz.h"
#include "symbols/perf_map.h"

void fuzz_jitdump(const GString *input) {
    enum { NO_PROCESS = 1 << 30 };
    PerfMap *map = perf_map_create(NO_PROCESS);
    perf_map_add_jitdump(map, scratch_file(input), NO_PROCESS);
    Symbol function;
    for (uint64_t address = 0x1000; address < 0x4000; address += 0x400)
        if (perf_map_find(map, address, &function))
            g_assert_true(*function.name && address - function.start < function.size);
    perf_map_destroy(map);
}
