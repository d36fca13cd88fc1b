/* cause: memory-latency. An automaton keeps its transitions as 64-bit numbers, 2 MB in all, so most steps
 * wait for L3; fixed, they are bytes and the table fits L2. */
#include "../support.h"
#include <vector>

constexpr size_t STATES = 256, SYMBOLS = 1024, LENGTH = 1 << 16;
constexpr int ROUNDS = 700;

template <class State> class Automaton {
    State *next = static_cast<State *>(allocate_pages(STATES * SYMBOLS * sizeof(State), MADV_HUGEPAGE));

  public:
    Automaton() {
        for (size_t i = 0; i < STATES * SYMBOLS; i++) next[i] = random_below(STATES);
    }

    NOINLINE uint64_t matches(const std::vector<uint16_t> &sequence, size_t variant) const {
        uint64_t found = 0;
        size_t state = 0;
        for (uint16_t symbol : sequence) {
            state = next[(symbol ^ variant) * STATES + state]; /* HERE */
            found += state < 8;
        }
        return found;
    }
};

template <class State> static uint64_t search(const std::vector<uint16_t> &sequence) {
    const Automaton<State> automaton;
    uint64_t found = 0;
    for (int round = 0; round < ROUNDS; round++) found += automaton.matches(sequence, round % SYMBOLS);
    return found;
}

int main(int argc, char **argv) {
    std::vector<uint16_t> sequence(LENGTH);
    for (auto &symbol : sequence) symbol = random_below(SYMBOLS);
    print_result(wants_fix(argc, argv) ? search<uint8_t>(sequence) : search<uint64_t>(sequence));
}
