/* cause: true-sharing. Both threads add every throw to one atomic score; the fix counts locally and adds once. */
#include "../support.h"
#include <atomic>
#include <thread>
#include <vector>

class Scoreboard {
  public:
    void add(uint64_t hits) {
        hits_.fetch_add(hits, std::memory_order_relaxed); /* HERE */
    }
    uint64_t hits() const {
        return hits_;
    }

  private:
    alignas(64) std::atomic<uint64_t> hits_{0};
};

static bool lands_inside(uint64_t dart) {
    const uint64_t bits = scramble(dart), x = bits & 0xffff, y = bits >> 48;
    return x * x + y * y < 1ull << 32;
}

static void play(Scoreboard &board, uint64_t first, uint64_t count) {
    for (uint64_t dart = first; dart < first + count; dart++) board.add(lands_inside(dart)); /* HERE */
}

static void play_quietly(Scoreboard &board, uint64_t first, uint64_t count) {
    uint64_t hits = 0;
    for (uint64_t dart = first; dart < first + count; dart++) hits += lands_inside(dart);
    board.add(hits);
}

int main(int argc, char **argv) {
    const uint64_t darts = 50000000;
    Scoreboard board;
    std::vector<std::thread> players;
    players.reserve(2);
    for (int p = 0; p < 2; p++)
        players.emplace_back(wants_fix(argc, argv) ? play_quietly : play, std::ref(board), p * darts, darts);
    for (auto &player : players) player.join();
    print_result(board.hits());
}
