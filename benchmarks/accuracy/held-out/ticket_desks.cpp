/* cause: false-sharing. One thread takes order numbers and another invoice numbers from adjacent std::atomic members;
 * fixed, each member has a line of its own. */
#include "../support.h"

#include <atomic>
#include <thread>

template <size_t Alignment> struct alignas(128) Sequences {
    alignas(Alignment) std::atomic<uint32_t> next_order{0};
    alignas(Alignment) std::atomic<uint32_t> next_invoice{0};
};

constexpr int DOCUMENTS = 65000000;

template <typename Numbers> NOINLINE static uint64_t place_orders(Numbers &numbers) {
    uint64_t checksum = 0;
    for (int i = 0; i < DOCUMENTS; i++) checksum += numbers.next_order++ % 97; /* HERE */
    return checksum;
}

template <typename Numbers> NOINLINE static uint64_t send_invoices(Numbers &numbers) {
    uint64_t checksum = 0;
    for (int i = 0; i < DOCUMENTS; i++) checksum += numbers.next_invoice++ % 11; /* HERE */
    return checksum;
}

template <size_t Alignment> static uint64_t trade() {
    Sequences<Alignment> numbers;
    uint64_t invoices = 0;
    std::thread billing([&] { invoices = send_invoices(numbers); });
    const uint64_t orders = place_orders(numbers);
    billing.join();
    return orders + invoices;
}

int main(int argc, char **argv) {
    print_result(wants_fix(argc, argv) ? trade<128>() : trade<4>());
}
