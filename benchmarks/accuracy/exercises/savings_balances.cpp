/* cause: dependency-chain. Each running balance waits for the floating-point sum before it; fixed, four accounts are
 * summed in one loop. */
/* flags: -O3 -march=native -ffast-math -g */
#include "../support.h"

#include <string>
#include <vector>

struct Account {
    std::string owner;
    double opening = 0;
    std::vector<double> payments, balances;
};

NOINLINE static void settle(Account &account) {
    double balance = account.opening;
    for (size_t day = 0; day < account.payments.size(); day++) {
        balance += account.payments[day]; /* HERE */
        account.balances[day] = balance;
    }
}

NOINLINE static void settle_four(Account *group) {
    double balance[4];
    for (int i = 0; i < 4; i++) balance[i] = group[i].opening;
    for (size_t day = 0; day < group->payments.size(); day++) {
        for (int i = 0; i < 4; i++) {
            balance[i] += group[i].payments[day];
            group[i].balances[day] = balance[i];
        }
    }
}

int main(int argc, char **argv) {
    const bool fixed = wants_fix(argc, argv);
    const size_t days = 1825;
    std::vector<Account> accounts(8);
    for (Account &account : accounts) {
        account.owner = "saver " + std::to_string(random_below(1000));
        account.payments.resize(days);
        account.balances.resize(days);
        for (double &payment : account.payments) payment = double(random_below(400)) / 4;
    }
    double total = 0;
    for (size_t scenario = 0; scenario < 65000; scenario++) {
        for (Account &account : accounts) account.opening = double(scenario % 100);
        if (fixed)
            for (size_t i = 0; i < accounts.size(); i += 4) settle_four(&accounts[i]);
        else
            for (Account &account : accounts) settle(account);
        total += accounts[scenario % accounts.size()].balances[scenario % days];
    }
    print_result(uint64_t(total));
}
