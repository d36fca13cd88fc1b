/* cause: frontend. Each record passes through a megabyte of generated rules; fixed, a batch of records passes through
 * one rule at a time. */
/* flags: -O2 -g -fno-tree-vectorize -fno-var-tracking */
#include "../support.h"

#include <utility>
#include <vector>

constexpr size_t RULES = 640;

struct Record {
    uint64_t a, b, c, d;
};

constexpr uint64_t weight(uint64_t rule, uint64_t term) {
    return (rule * 256 + term + 1) * 0x9e3779b97f4a7c15;
}

template <size_t Rule> NOINLINE static void apply_rule(Record &record) {
    Record r = record;
#pragma GCC unroll 16
    for (uint64_t term = 0; term < 128; term += 8) {
        r.a = (r.a ^ weight(Rule, term)) + weight(Rule, term + 1);     /* HERE */
        r.b = (r.b ^ weight(Rule, term + 2)) + weight(Rule, term + 3); /* HERE */
        r.c = (r.c ^ weight(Rule, term + 4)) + weight(Rule, term + 5); /* HERE */
        r.d = (r.d ^ weight(Rule, term + 6)) + weight(Rule, term + 7); /* HERE */
    }
    record = r;
}

template <size_t Rule> NOINLINE static void apply_to_batch(Record *records, size_t count) {
    for (size_t i = 0; i < count; i++) apply_rule<Rule>(records[i]); /* HERE */
}

template <size_t... Rule> static void apply_all(Record *records, size_t count, std::index_sequence<Rule...>) {
    const int in_order[] = {(apply_to_batch<Rule>(records, count), 0)...}; /* HERE */
    (void)in_order;
}

int main(int argc, char **argv) {
    std::vector<Record> records(128 * 190);
    for (size_t i = 0; i < records.size(); i++) records[i].a = i;
    const size_t batch = wants_fix(argc, argv) ? 128 : 1;
    for (size_t first = 0; first < records.size(); first += batch)
        apply_all(&records[first], batch, std::make_index_sequence<RULES>());
    print_result(records.back().a);
}
