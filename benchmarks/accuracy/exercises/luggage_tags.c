/* cause: store-forwarding. A tag is written field by field and at once read back as one word, which must wait for the
 * narrow stores; fixed, the word is put together in a register and stored whole. */
#include "../support.h"

enum { BAGS = 2048, ROUNDS = 60000 };

union tag {
    struct {
        uint16_t flight;
        uint8_t belt, priority;
        uint32_t passenger;
    };
    uint64_t word;
};

static uint16_t flights[BAGS];
static uint32_t passengers[BAGS];

NOINLINE static void fill_by_field(union tag *tag, int bag) {
    tag->flight = flights[bag]; /* HERE */
    tag->belt = bag % 8;
    tag->priority = 1;
    tag->passenger = passengers[bag]; /* HERE */
}

NOINLINE static void fill_whole(union tag *tag, int bag) {
    tag->word = flights[bag] | (uint64_t)(bag % 8) << 16 | 1u << 24 | (uint64_t)passengers[bag] << 32;
}

int main(int argc, char **argv) {
    for (int bag = 0; bag < BAGS; bag++) {
        flights[bag] = random_below(9000);
        passengers[bag] = random_below(1000000);
    }
    void (*const fill)(union tag *, int) = wants_fix(argc, argv) ? fill_whole : fill_by_field;
    uint64_t manifest = 0;
    for (int round = 0; round < ROUNDS; round++)
        for (int bag = 0; bag < BAGS; bag++) {
            union tag tag;
            fill(&tag, bag);
            manifest = (manifest << 1 | manifest >> 63) + tag.word; /* HERE */
        }
    print_result(manifest);
}
