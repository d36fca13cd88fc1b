/* cause: repeated-work. The placeholder pattern is built for every message; fixed, once.
 * After https://github.com/box/mojito/pull/805 */
#include <cstdio>
#include <map>
#include <regex>
#include <string>

static const char PLACEHOLDER[] = R"(%(\d+\$)?[-+0#]?\d*(\.\d+)?[sdfx]|\{\w+\})";

static std::string first_match(const std::string &message, const std::regex &pattern) {
    std::smatch match;
    return std::regex_search(message, match, pattern) ? match.str() : "none";
}

static std::string first_placeholder(const std::string &message) {
    std::regex pattern(PLACEHOLDER); /* HERE */
    return first_match(message, pattern);
}

int main(int argc, char **argv) {
    bool fixed = argc > 1 && std::string(argv[1]) == "fixed";
    const std::regex shared(PLACEHOLDER);
    const char *texts[] = {"%1$s liked photo ", "Hi {name}, you are number ", "Only %.2f left in jar ", "Page "};
    std::map<std::string, int> uses;
    for (int id = 0; id < 8000; id++) {
        std::string message = texts[id * 7 % 11 % 4] + std::to_string(id);
        uses[fixed ? first_match(message, shared) : first_placeholder(message)]++;
    }
    for (const auto &[placeholder, count] : uses) std::printf("%s %d\n", placeholder.c_str(), count);
}
