#include "sim/instruction_stats.h"

/* A newcomer takes the place and the count of the rarest, so a frequent spot is never missed. */
void favourites_add(Favourites *favourites, Spot *spot) {
    int place = 0;
    for (int i = 0; i < FAVOURITES && favourites->spots[place] != spot; i++)
        if (favourites->spots[i] == spot || favourites->counts[i] < favourites->counts[place]) place = i;
    favourites->spots[place] = spot;
    favourites->counts[place]++;
}

Spot *favourites_leader(const Favourites *favourites) {
    int leader = 0;
    for (int i = 1; i < FAVOURITES; i++)
        if (favourites->counts[i] > favourites->counts[leader]) leader = i;
    return favourites->spots[leader];
}

void spot_destroy(Spot *spot) {
    g_free(spot->time);
    if (spot->access) record_destroy(&sharing_schema, spot->access->sharing);
    g_free(spot->access);
    g_free(spot->branch);
    g_free(spot);
}

guint code_hash(const void *code) {
    const CodeAddress *address = code;
    return (guint)(address->offset * 2654435761U) ^ g_direct_hash(address->module);
}

gboolean code_equal(const void *a, const void *b) {
    const CodeAddress *first = a, *second = b;
    return first->module == second->module && first->offset == second->offset;
}

double favourites_share(const Favourites *favourites, int place) {
    double total = 0;
    for (int i = 0; i < FAVOURITES; i++) total += favourites->counts[i];
    return ratio(favourites->counts[place], total);
}
