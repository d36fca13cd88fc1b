/* cause: call-overhead. A varint parser fetches each byte through a virtual function; fixed, it knows the final class
 * of its source, and the fetch is inlined. */
#include "../support.h"

#include <vector>

struct Source {
    virtual ~Source() = default;
    virtual bool done() const = 0;
    virtual uint8_t next() = 0;
};

struct Blob final : Source {
    const uint8_t *at, *end;
    explicit Blob(const std::vector<uint8_t> &bytes) : at(bytes.data()), end(at + bytes.size()) {}
    bool done() const override {
        return at == end; /* HERE */
    }
    uint8_t next() override {
        return *at++; /* HERE */
    }
};

struct Standard final : Source {
    bool done() const override {
        return feof(stdin);
    }
    uint8_t next() override {
        return getchar();
    }
};

template <class Input> static inline int32_t read_offset(Input &input) {
    uint32_t value = 0;
    for (int shift = 0;; shift += 7) {
        const uint8_t byte = input.next(); /* HERE */
        value |= uint32_t(byte & 127) << shift;
        if (byte < 128) return value >> 1 ^ -(value & 1);
    }
}

template <class Input> NOINLINE static uint64_t trace_outline(Input &input) {
    int64_t x = 0, y = 0, sum = 0;
    while (!input.done()) {      /* HERE */
        x += read_offset(input); /* HERE */
        y += read_offset(input); /* HERE */
        sum += x + y;
    }
    return sum;
}

int main(int argc, char **argv) {
    const bool fixed = wants_fix(argc, argv);
    std::vector<uint8_t> tile;
    for (int i = 0; i < 40000; i++) {
        if (i % 2000 < 2) tile.push_back(128 + random_below(128));
        tile.push_back(random_below(128));
    }
    uint64_t total = 0;
    const int rounds = 7000;
    for (int round = 0; round < rounds; round++) {
        Blob blob(tile);
        Standard standard;
        Source &source = configured(0) ? static_cast<Source &>(standard) : blob;
        total += fixed ? trace_outline(blob) : trace_outline(source);
    }
    print_result(total);
}
