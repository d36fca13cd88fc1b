#include "formats/perf_data/attr.h"

#include <inttypes.h>

/* Each list is in the order of the bits. */
#define SAMPLE_FIELDS                                                                                                \
    "IP TID TIME ADDR READ CALLCHAIN ID CPU PERIOD STREAM_ID RAW BRANCH_STACK REGS_USER STACK_USER WEIGHT DATA_SRC " \
    "IDENTIFIER TRANSACTION REGS_INTR PHYS_ADDR AUX CGROUP DATA_PAGE_SIZE CODE_PAGE_SIZE WEIGHT_STRUCT"
#define READ_FIELDS "TOTAL_TIME_ENABLED TOTAL_TIME_RUNNING ID GROUP LOST"
#define BRANCH_KINDS                                                                                               \
    "USER KERNEL HV ANY ANY_CALL ANY_RETURN IND_CALL ABORT_TX IN_TX NO_TX COND CALL_STACK IND_JUMP CALL NO_FLAGS " \
    "NO_CYCLES TYPE_SAVE HW_INDEX PRIV_SAVE COUNTERS"

static void add_bits(GString *text, const char *field, uint64_t bits, const char *list) {
    g_auto(GStrv) names = g_strsplit(list, " ", -1);
    if (bits) g_string_append_printf(text, ", %s: ", field);
    for (; bits; bits &= bits - 1) {
        const guint bit = __builtin_ctzll(bits);
        if (bit < g_strv_length(names))
            g_string_append(text, names[bit]);
        else
            g_string_append_printf(text, "0x%" PRIx64, bits & -bits);
        if (bits & (bits - 1)) g_string_append_c(text, '|');
    }
}

char *perf_attr_text(const struct perf_event_attr *attr) {
#define NUMBER(member) \
    { #member, attr->member, false }
#define MASK(member) \
    { #member, attr->member, true }
    const struct {
        const char *name;
        uint64_t value;
        bool in_hex;
    } fields[] = {NUMBER(size),
                  MASK(config),
                  MASK(config1),
                  MASK(config2),
                  {attr->freq ? "sample_freq" : "sample_period", attr->sample_period},
                  NUMBER(precise_ip),
                  NUMBER(inherit),
                  NUMBER(pinned),
                  NUMBER(exclude_user),
                  NUMBER(exclude_kernel),
                  NUMBER(exclude_hv),
                  NUMBER(exclude_idle),
                  NUMBER(exclude_host),
                  NUMBER(exclude_guest),
                  NUMBER(mmap),
                  NUMBER(mmap_data),
                  NUMBER(comm),
                  NUMBER(task),
                  NUMBER(context_switch),
                  NUMBER(use_clockid),
                  NUMBER(clockid),
                  MASK(sample_regs_user),
                  NUMBER(sample_stack_user),
                  MASK(sample_regs_intr)};
    GString *text = g_string_new(NULL);
    g_string_printf(text, "type: %u", attr->type);
    for (size_t i = 0; i < G_N_ELEMENTS(fields); i++)
        if (fields[i].value)
            g_string_append_printf(text, fields[i].in_hex ? ", %s: 0x%" PRIx64 : ", %s: %" PRIu64, fields[i].name,
                                   fields[i].value);
    add_bits(text, "sample_type", attr->sample_type, SAMPLE_FIELDS);
    add_bits(text, "read_format", attr->read_format, READ_FIELDS);
    add_bits(text, "branch_sample_type", attr->branch_sample_type, BRANCH_KINDS);
    return g_string_free(text, false);
}
