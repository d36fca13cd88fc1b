#include "profile/sampled_access.h"

#include "profile/skid.h"

#define RANDOM_TURNS 0.45   /* random addresses change direction two times in three, and a sweep seldom */
#define RANGE_OVER_JUMP 4.5 /* for the geometric mean of the jumps between random addresses */

enum { FEWEST_SAMPLES = 12 };

static InstructionStats *waited_for(InstructionStats *stats) {
    if (is_string_operation(&stats->instruction)) return stats;
    InstructionStats *load = likeliest_predecessor(stats);
    if (load && load->instruction.operation == OP_BRANCH) { /* a comparison retires with its branch */
        load = likeliest_predecessor(load);
        if (load && !(load->instruction.writes & SLOT(FLAGS_SLOT))) return NULL;
    }
    return load && load->access && !(load->instruction.writes & load->instruction.address_reads) ? load : NULL;
}

void note_sampled_access(InstructionStats *stats, const Registers *registers) {
    InstructionStats *load = waited_for(stats);
    if (!load) return;
    if (!load->access) load->access = g_new0(AccessTally, 1);
    const MemoryAccess *access = &load->instruction.accesses[0];
    if (access->from_pc || access->from_thread || access->base == register_roles.stack_pointer) return;
    const uint64_t address = access_address(access, registers->general, 0, 0);
    SampledAccesses *sampled = &load->access->sampled;
    const int64_t jump = address - sampled->last;
    sampled->last = address;
    sampled->low = sampled->count ? MIN(sampled->low, address) : address;
    sampled->high = MAX(sampled->high, address);
    if (sampled->count++ == 0) return;
    sampled->turns += (jump < 0) != sampled->falling;
    sampled->falling = jump < 0;
    sampled->log_jumps += log2f(fabsf((float)jump) + LINE_BYTES);
}

double sampled_reach_bytes(const SampledAccesses *sampled) {
    if (sampled->count < FEWEST_SAMPLES || sampled->turns < RANDOM_TURNS * sampled->count) return 0;
    return RANGE_OVER_JUMP * exp2(sampled->log_jumps / (sampled->count - 1.0));
}

double sampled_sweep_bytes(const SampledAccesses *sampled) {
    return sampled->count >= FEWEST_SAMPLES && sampled->turns < RANDOM_TURNS * sampled->count
               ? sampled->high - sampled->low
               : 0;
}

void access_fit_to_mapping(const AccessTally *tally, Access *access) {
    const double mapping_bytes = tally->mapping.end - tally->mapping.start;
    if (mapping_bytes <= 0) return;
    if (access->reach_bytes > mapping_bytes) access->reach_bytes = mapping_bytes;
    if (access->footprint_bytes > mapping_bytes + LINE_BYTES) g_clear_pointer(&access->data, g_free);
}
