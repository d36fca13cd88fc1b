/* Dumps from cpuid -r. */
#include "fuzz.h"

extern const Command machine_command;

void fuzz_cpuid(const GString *input) {
    INVOKE(machine_command, input->len % 4 ? "-v" : "--json", "--cpuid", scratch_file(input));
}
