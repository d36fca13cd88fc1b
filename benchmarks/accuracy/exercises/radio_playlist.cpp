/* cause: memory-latency tlb-miss. Sorting a std::list relinks its nodes, so that each later walk hops about the heap;
 * fixed, the sorted list is copied once, which lays the nodes out in order. */
#include "../support.h"

#include <list>

struct Track {
    uint32_t rating, seconds, plays;
    char title[92];
};

using Playlist = std::list<Track>;

NOINLINE static uint64_t airtime(const Playlist &playlist, uint32_t jingle) {
    uint64_t clock = 0, starts = 0;
    for (const Track &track : playlist) { /* HERE */
        starts += clock;
        clock += track.seconds + jingle; /* HERE */
    }
    return starts;
}

static Playlist import_catalogue(size_t tracks) {
    Playlist playlist;
    while (playlist.size() < tracks)
        playlist.push_back({uint32_t(random_below(1000000)), uint32_t(120 + random_below(200)), 0, "untitled"});
    return playlist;
}

int main(int argc, char **argv) {
    Playlist playlist = import_catalogue(300000);
    playlist.sort([](const Track &a, const Track &b) { return a.rating > b.rating; });
    if (wants_fix(argc, argv)) playlist = Playlist(playlist);
    uint64_t total = 0;
    const int rounds = 26;
    for (int round = 0; round < rounds; round++) total += airtime(playlist, round);
    print_result(total);
}
