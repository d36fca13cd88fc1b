/* cause: sparse-access. Each tick changes one field of every large entity; fixed, the timers have a vector of their
 * own. */
/* flags: -O2 -g -fno-tree-vectorize */
#include "../support.h"

#include <string>
#include <vector>

struct Entity {
    std::string name;
    float transform[16];
    uint32_t cooldown;
    uint32_t inventory[18];
};

NOINLINE static void tick(std::vector<Entity> &entities, uint32_t elapsed) {
    for (Entity &entity : entities) entity.cooldown -= elapsed; /* HERE */
}

NOINLINE static void tick(std::vector<uint32_t> &cooldowns, uint32_t elapsed) {
    for (uint32_t &cooldown : cooldowns) cooldown -= elapsed;
}

int main(int argc, char **argv) {
    const bool fixed = wants_fix(argc, argv);
    std::vector<Entity> entities(300000);
    std::vector<uint32_t> cooldowns(entities.size());
    for (uint32_t frame = 0; frame < 750; frame++) {
        if (fixed)
            tick(cooldowns, frame);
        else
            tick(entities, frame);
    }
    print_result(fixed ? cooldowns.back() : entities.back().cooldown);
}
