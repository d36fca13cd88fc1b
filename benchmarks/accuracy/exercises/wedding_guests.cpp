/* cause: memory-latency. Each reply in one linked list is looked up in another whose nodes are scattered; fixed, the
 * codes of the second are first copied to a vector. */
/* flags: -O3 -march=native -ffast-math -g */
#include "../support.h"

#include <algorithm>
#include <list>
#include <string>
#include <vector>

struct Guest {
    uint32_t code;
    uint32_t seats;
    std::string name, address, diet;
};

NOINLINE static uint64_t seats_by_list(const std::list<uint32_t> &replies, const std::list<Guest> &guests) {
    uint64_t seats = 0;
    for (uint32_t reply : replies) {
        for (const Guest &guest : guests) {    /* HERE */
            if (guest.code != reply) continue; /* HERE */
            seats += guest.seats;
            break;
        }
    }
    return seats;
}

NOINLINE static uint64_t seats_by_vector(const std::list<uint32_t> &replies, const std::list<Guest> &guests) {
    std::vector<std::pair<uint32_t, uint32_t>> codes;
    codes.reserve(guests.size());
    for (const Guest &guest : guests) codes.emplace_back(guest.code, guest.seats);
    uint64_t seats = 0;
    for (uint32_t reply : replies) {
        const auto match = std::find_if(codes.begin(), codes.end(), [=](auto entry) { return entry.first == reply; });
        if (match != codes.end()) seats += match->second;
    }
    return seats;
}

int main(int argc, char **argv) {
    const uint32_t invited = 60000;
    std::list<Guest> guests;
    for (uint32_t code = 0; code < invited; code++)
        guests.push_back({code, 1 + code % 4, std::to_string(random_below(1000000000)), "by post", "any"});
    guests.sort([](const Guest &a, const Guest &b) { return a.name < b.name; });
    std::list<uint32_t> replies;
    for (int i = 0; i < 1500; i++) replies.push_back(random_below(invited + invited / 10));
    print_result(wants_fix(argc, argv) ? seats_by_vector(replies, guests) : seats_by_list(replies, guests));
}
