/* cause: copying. A std::function that takes its item by value copies all the contents; fixed, by reference.
 * After https://github.com/CleverRaven/Cataclysm-DDA/pull/68053 */
#include <cstdio>
#include <functional>
#include <map>
#include <string>
#include <vector>

struct Item {
    std::string name;
    int capacity;
    std::map<std::string, int> traits;
    std::vector<Item> contents;
};

static Item pack(int depth, unsigned &seed) {
    seed = seed * 1664525 + 1013904223;
    Item item{"salvaged container " + std::to_string(seed >> 20), int(seed >> 8) % 3000, {}, {}};
    item.traits = {{"watertight", seed >> 30}, {"wear", seed >> 16 & 7}, {"weight", seed >> 12 & 255}};
    for (int i = 0; depth > 0 && i < 5; i++) item.contents.push_back(pack(depth - 1, seed));
    return item;
}

template <class Signature> static int count_vessels(const std::vector<Item> &nearby, int volume) {
    std::function<Signature> visit = [&](const Item &item) {
        int found = item.capacity >= volume && item.traits.at("watertight");
        for (const Item &inner : item.contents) found += visit(inner); /* HERE */
        return found;
    };
    int total = 0;
    for (const Item &item : nearby) total += visit(item); /* HERE */
    return total;
}

int main(int argc, char **argv) {
    bool fixed = argc > 1 && std::string(argv[1]) == "fixed";
    unsigned seed = 5;
    std::vector<Item> nearby;
    for (int i = 0; i < 12; i++) nearby.push_back(pack(4, seed));
    long choices = 0;
    for (int volume = 20; volume <= 3000; volume += 10)
        choices += fixed ? count_vessels<int(const Item &)>(nearby, volume) : count_vessels<int(Item)>(nearby, volume);
    std::printf("%ld choices\n", choices);
}
