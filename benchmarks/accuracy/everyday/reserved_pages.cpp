/* cause: copying. `auto` without `&` copies the map of pages for each request; fixed, a reference.
 * After https://github.com/vmware/concord-bft/pull/265 */
#include <cstdio>
#include <map>
#include <numeric>
#include <string>
#include <vector>

class Store {
  public:
    using Pages = std::map<int, std::vector<unsigned char>>;
    void put(int id, int stamp) {
        auto &page = pages_[id];
        page.resize(256);
        std::iota(page.begin(), page.end(), stamp);
    }
    const Pages &pages() const {
        return pages_;
    }

  private:
    Pages pages_;
};

static unsigned digest(const std::vector<unsigned char> &page) {
    unsigned hash = 2166136261U;
    for (unsigned char byte : page) hash = (hash ^ byte) * 16777619U;
    return hash;
}

static unsigned answer(const Store &store, int id) {
    auto pages = store.pages(); /* HERE */
    auto found = pages.find(id);
    return found == pages.end() ? 0 : digest(found->second);
} /* HERE */

static unsigned answer_in_place(const Store &store, int id) {
    const auto &pages = store.pages();
    auto found = pages.find(id);
    return found == pages.end() ? 0 : digest(found->second);
}

int main(int argc, char **argv) {
    bool fixed = argc > 1 && std::string(argv[1]) == "fixed";
    Store store;
    for (int id = 0; id < 200; id++) store.put(id, id);
    unsigned sum = 0;
    for (int request = 0; request < 100000; request++) {
        if (request % 5 == 0) store.put(request * 7 % 200, request);
        sum += (fixed ? answer_in_place : answer)(store, request * 13 % 210);
    }
    std::printf("%u\n", sum);
}
