/* cause: store-forwarding. A key is filled in field by field and at once read back as two 64-bit words; fixed, the
 * words are put together in registers. */
#include "../support.h"

#include <vector>

struct Packet {
    uint32_t source, target;
    uint16_t length, source_port, target_port;
    uint8_t hops, protocol, zone;
};

struct Flow {
    uint32_t source, target;
    uint16_t source_port, target_port;
    uint8_t protocol, zone;
    uint16_t tenant;
};

NOINLINE static void describe(const Packet &packet, uint16_t tenant, Flow &flow) {
    flow.source = packet.source & 0xffffff00;
    flow.target = packet.target;
    flow.source_port = packet.source_port >> 4;
    flow.target_port = packet.target_port;
    flow.protocol = packet.protocol;
    flow.zone = packet.zone + 1;
    flow.tenant = tenant;
}

NOINLINE static void describe_v2(const Packet &packet, uint16_t tenant, Flow &flow) {
    const uint64_t hosts = (packet.source & 0xffffff00) | uint64_t(packet.target) << 32;
    const uint64_t rest = packet.source_port >> 4 | uint64_t(packet.target_port) << 16 |
                          uint64_t(packet.protocol) << 32 | uint64_t(packet.zone + 1) << 40 | uint64_t(tenant) << 48;
    memcpy(&flow.source, &hosts, sizeof hosts);
    memcpy(reinterpret_cast<char *>(&flow) + 8, &rest, sizeof rest);
}

static inline size_t queue_of(const Flow &flow) {
    uint64_t words[2];
    memcpy(words, &flow, sizeof words);                      /* HERE */
    return (words[0] ^ words[1]) * 0x9e3779b97f4a7c15 >> 56; /* HERE */
}

template <auto Describe> NOINLINE static uint64_t steer(const std::vector<Packet> &packets, uint16_t tenant) {
    uint64_t load = 0;
    for (const Packet &packet : packets) {
        Flow flow;
        Describe(packet, tenant, flow);
        load += queue_of(flow) * packet.length; /* HERE */
    }
    return load;
}

int main(int argc, char **argv) {
    const auto run = wants_fix(argc, argv) ? steer<describe_v2> : steer<describe>;
    std::vector<Packet> packets(1200);
    for (Packet &packet : packets) {
        packet.source = random_below(1u << 31);
        packet.target = random_below(1u << 31);
        packet.length = 40 + random_below(1400);
        packet.source_port = random_below(65536);
        packet.target_port = random_below(1024);
        packet.protocol = random_below(2) ? 6 : 17;
        packet.zone = random_below(8);
    }
    uint64_t total = 0;
    const int rounds = 80000;
    for (int round = 0; round < rounds; round++) total += run(packets, round);
    print_result(total);
}
