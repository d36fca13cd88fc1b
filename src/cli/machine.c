#include "jobs/machine.h"

#include "cli/command.h"
#include "render/machine.h"

static const Option options[] = {
    {"sysroot", 0, "DIR", option_text, offsetof(MachineRequest, sysroot), "describe an unpacked snapshot of a machine"},
    {"cpuid", 0, "FILE", option_text, offsetof(MachineRequest, cpuid), "describe the CPU in a dump from `cpuid -r`"},
    {"capture", 0, "FILE", option_text, offsetof(MachineRequest, capture),
     "also write a snapshot (.tar.gz), with no host name or serial number"},
    {0},
};

static int machine_main(Invocation *invocation) {
    const MachineRequest *request = invocation->settings;
    if (invocation->word_count) return command_misuse(invocation, "unexpected '%s'", invocation->words[0]);
    if (request->capture && request->cpuid) return command_misuse(invocation, "--capture cannot go with --cpuid");
    g_autoptr(GError) error = NULL;
    g_autoptr(Run) run = machine_job(request, &error);
    return run && command_deliver(invocation, run, render_machine, &error) ? 0 : command_fail(invocation, error);
}

const Command machine_command = {
    .name = "machine",
    .summary = "describe the processor, its caches and TLBs, and what it runs under",
    .usage = "machine [OPTION...]",
    .examples = "cpuwhy machine\n"
                "cpuwhy machine --capture server.tar.gz\n"
                "mkdir server && tar xf server.tar.gz -C server && cpuwhy machine --sysroot server\n"
                "cpuid -r | cpuwhy machine --cpuid -",
    .options = options,
    .settings_size = sizeof(MachineRequest),
    .main = machine_main,
};
