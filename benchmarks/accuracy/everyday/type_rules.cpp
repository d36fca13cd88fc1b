/* cause: exceptions. Most variables have no restriction, which `at` reports by throwing; fixed, `find`.
 * After https://github.com/opencog/atomspace/pull/2427 */
#include <cstdio>
#include <map>
#include <random>
#include <set>
#include <stdexcept>
#include <string>

using Restrictions = std::map<std::string, std::set<int>>;

static bool allowed(const Restrictions &rules, const std::string &variable, int type) {
    try {
        return rules.at(variable).count(type) > 0; /* HERE */
    } catch (const std::out_of_range &) {
        return true;
    }
}

static bool allowed_by_find(const Restrictions &rules, const std::string &variable, int type) {
    auto rule = rules.find(variable);
    return rule == rules.end() || rule->second.count(type) > 0;
}

int main(int argc, char **argv) {
    bool fixed = argc > 1 && std::string(argv[1]) == "fixed";
    std::mt19937 random(3);
    Restrictions rules;
    for (int n = 0; n < 400; n++) rules["$v" + std::to_string(n % 100 * 3)].insert(random() % 16);
    std::map<int, int> groundings;
    for (int candidate = 0; candidate < 700000; candidate++) {
        std::string variable = "$v" + std::to_string(random() % 300);
        int type = random() % 16;
        if ((fixed ? allowed_by_find : allowed)(rules, variable, type)) groundings[type]++;
    }
    for (auto [type, count] : groundings) std::printf("%d:%d ", type, count);
    std::puts("");
}
