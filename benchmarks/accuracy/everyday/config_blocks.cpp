/* cause: quadratic. Each block is looked for from the top of the file; fixed, from where the last one was.
 * After https://github.com/dkfans/keeperfx/pull/3505 */
#include <cstdio>
#include <cstdlib>
#include <string>
#include <vector>

struct Creature {
    long health, speed;
};

static size_t find_block(const std::string &text, size_t at, const std::string &name) {
    while (at < text.size()) {
        size_t same = 0;
        while (same < name.size() && text[at + same] == name[same]) same++; /* HERE */
        if (same == name.size()) return at + same;
        while (text[at++] != '\n') {
        } /* HERE */
    }
    std::exit(1);
}

static long next_value(const std::string &text, size_t &at) {
    at = text.find('=', at) + 1;
    return std::strtol(&text[at], nullptr, 10);
}

int main(int argc, char **argv) {
    bool fixed = argc > 1 && std::string(argv[1]) == "fixed";
    constexpr int COUNT = 7000;
    std::string text;
    for (int n = 0; n < COUNT; n++)
        text += "[creature" + std::to_string(n) + "]\nHealth = " + std::to_string(n * 37 % 2000) +
                "\nBaseSpeed = " + std::to_string(n % 96) + "\n; see the manual\n";
    std::vector<Creature> creatures;
    size_t at = 0;
    for (int n = 0; n < COUNT; n++) {
        at = find_block(text, fixed ? at : 0, "[creature" + std::to_string(n) + "]"); /* HERE */
        creatures.push_back({next_value(text, at), next_value(text, at)});
    }
    long strength = 0;
    for (const Creature &creature : creatures) strength += creature.health * creature.speed;
    std::printf("%zu creatures, strength %ld\n", creatures.size(), strength);
}
