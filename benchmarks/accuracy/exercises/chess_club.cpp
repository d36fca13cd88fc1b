/* cause: none. The pointers are shuffled, but all the players fit the L1 cache and no load waits for another player. */
#include "../support.h"

#include <memory>
#include <vector>

struct Player {
    uint32_t wins, draws, losses, rating;
};

int main() {
    std::vector<std::unique_ptr<Player>> players(400);
    for (auto &player : players) {
        const uint32_t form = random_below(50);
        player = std::make_unique<Player>(Player{form, form % 7, 50 - form, 1200 + form * 9});
    }
    for (size_t i = players.size() - 1; i > 0; i--) std::swap(players[i], players[random_below(i + 1)]);

    uint64_t points = 0, strength = 0;
    for (int season = 0; season < 2500; season++) {
        for (int evening = 0; evening < 1000; evening++) {
            for (const auto &player : players) {
                points += 2 * player->wins + player->draws;
                strength += player->rating - player->losses;
            }
            touch(players.data());
        }
    }
    print_result(points + strength);
}
