#include "machine/identity.h"

#include "linux/sysroot.h"
#include "machine/paths.h"
#include "machine/text.h"
#include "model/processors.h"

#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

static char *unless_empty(char *text) {
    if (text && !*text) g_clear_pointer(&text, g_free);
    return text;
}

static void add_extensions(Machine *machine, const char *flags) {
    static const char *const vector_flags[] = {
        "sse2",     "ssse3",    "sse4_1",   "sse4_2",   "avx",        "fma",         "avx2",        "avx_vnni",
        "avx512f",  "avx512dq", "avx512bw", "avx512vl", "avx512vbmi", "avx512_vnni", "avx512_bf16", "avx512_fp16",
        "amx_tile", "amx_int8", "amx_bf16", "neon",     "asimd",      "asimdhp",     "asimddp",     "i8mm",
        "bf16",     "sve",      "sve2",     "sme",      "sme2",       "lsx",         "lasx",        "vx"};
    for (size_t i = 0; i < G_N_ELEMENTS(vector_flags); i++)
        if (text_has_word(flags, vector_flags[i])) g_ptr_array_add(machine->extensions, g_strdup(vector_flags[i]));
}

static void read_x86(Machine *machine, const char *cpuinfo, const char *flags) {
    machine->architecture = g_strdup(text_has_word(flags, "lm") ? "x86_64" : "i686");
    machine->family = keyed_integer(cpuinfo, "cpu family");
    machine->model = keyed_integer(cpuinfo, "model");
    machine->stepping = keyed_integer(cpuinfo, "stepping");
    machine->microcode = keyed_text(cpuinfo, "microcode");
    const char *rating = machine->model_name ? strstr(machine->model_name, "@ ") : NULL;
    if (rating && g_str_has_suffix(rating, "GHz")) machine->nominal_hz = g_ascii_strtod(rating + 2, NULL) * 1e9;
}

static void read_arm(Machine *machine, const char *cpuinfo, const char *flags) {
    machine->architecture = g_strdup(text_has_word(flags, "fp") ? "aarch64" : "arm");
    machine->family = keyed_integer(cpuinfo, "CPU implementer");
    machine->model = keyed_integer(cpuinfo, "CPU part");
    const int64_t variant = keyed_integer(cpuinfo, "CPU variant");
    const int64_t revision = keyed_integer(cpuinfo, "CPU revision");
    if (variant >= 0 && revision >= 0) machine->stepping = variant % 16 * 16 + revision % 16;
    g_free(machine->vendor);
    machine->vendor = processor_arm_vendor(machine->family);
    g_autofree char *core = processor_arm_name(machine->family, machine->model);
    if (!machine->model_name) machine->model_name = g_strjoin(" ", machine->vendor, core, NULL);
}

/* "rv64imafdcv_zicsr": single letters come before the first underscore. */
static void read_riscv(Machine *machine, const char *cpuinfo, const char *isa) {
    machine->architecture = g_strdup(g_str_has_prefix(isa, "rv32") ? "riscv32" : "riscv64");
    if (!machine->vendor) machine->vendor = keyed_text(cpuinfo, "mvendorid");
    if (!machine->model_name) machine->model_name = keyed_text(cpuinfo, "uarch") ?: g_strdup(isa);
    if (memchr(isa + 2, 'v', strcspn(isa + 2, "_"))) g_ptr_array_add(machine->extensions, g_strdup("v"));
}

static void read_clocks(Machine *machine, int cpu) {
    const int64_t base_khz = sysroot_read_integer(0, CPU_ROOT "/cpu%d/cpufreq/base_frequency", cpu);
    const int64_t nominal_mhz = sysroot_read_integer(0, CPU_ROOT "/cpu%d/acpi_cppc/nominal_freq", cpu);
    const int64_t max_khz = sysroot_read_integer(0, CPU_ROOT "/cpu%d/cpufreq/cpuinfo_max_freq", cpu);
    if (isnan(machine->nominal_hz) && base_khz > 0) machine->nominal_hz = base_khz * 1e3;
    if (isnan(machine->nominal_hz) && nominal_mhz > 0) machine->nominal_hz = nominal_mhz * 1e6;
    if (max_khz > 0) machine->max_hz = max_khz * 1e3;
}

static char *flags_of(const char *cpuinfo) {
    return keyed_text(cpuinfo, "flags") ?: keyed_text(cpuinfo, "Features") ?: keyed_text(cpuinfo, "features");
}

void identity_read_processor(Machine *machine, const char *cpuinfo, int first_cpu) {
    g_autofree char *flags = flags_of(cpuinfo);
    g_autofree char *isa = keyed_text(cpuinfo, "isa");
    machine->vendor = keyed_text(cpuinfo, "vendor_id") ?: keyed_text(cpuinfo, "vendor");
    machine->model_name =
        keyed_text(cpuinfo, "model name") ?: keyed_text(cpuinfo, "Model Name") ?: keyed_text(cpuinfo, "cpu model") ?: keyed_text(cpuinfo, "cpu");
    add_extensions(machine, flags);
    if (keyed_integer(cpuinfo, "cpu family") >= 0)
        read_x86(machine, cpuinfo, flags);
    else if (keyed_integer(cpuinfo, "CPU implementer") >= 0)
        read_arm(machine, cpuinfo, flags);
    else if (isa && g_str_has_prefix(isa, "rv"))
        read_riscv(machine, cpuinfo, isa);
    else
        machine->architecture = unless_empty(sysroot_read("/proc/sys/kernel/arch"));
    read_clocks(machine, first_cpu);
}

/* Arm has no flag for it, so the firmware's name for the machine is all there is. Clouds name their metal alike. */
static char *hypervisor_by_firmware(void) {
    static const char *const signs[][2] = {{"QEMU", "QEMU"},
                                           {"KVM", "KVM"},
                                           {"dummy-virt", "QEMU or KVM"},
                                           {"VMware", "VMware"},
                                           {"VirtualBox", "VirtualBox"},
                                           {"Parallels", "Parallels"},
                                           {"Amazon EC2", "Nitro"},
                                           {"Google Compute Engine", "KVM"},
                                           {"Virtual Machine", "Hyper-V"},
                                           {"Apple Virtualization", "Apple"},
                                           {"Cloud Hypervisor", "KVM"},
                                           {"xen", "Xen"}};
    g_autofree char *maker = sysroot_read("/sys/class/dmi/id/sys_vendor");
    g_autofree char *product = sysroot_read("/sys/class/dmi/id/product_name");
    g_autofree char *table = sysroot_read("/sys/firmware/devicetree/base/compatible");
    g_autofree char *type = sysroot_read("/sys/hypervisor/type");
    g_autofree char *all = g_strjoin(" ", maker ?: "", product ?: "", table ?: "", type ?: "", NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(signs) && !strstr(all, "metal"); i++)
        if (strstr(all, signs[i][0])) return g_strdup(signs[i][1]);
    return NULL;
}

/* Old VirtualBox and VMware leave the flag clear, but their own devices are on the bus. */
static char *hypervisor_by_devices(void) {
    g_autofree char *devices = sysroot_read("/proc/bus/pci/devices");
    return g_strdup(text_has_word(devices, "80eecafe")   ? "VirtualBox"
                    : text_has_word(devices, "15ad0405") ? "VMware"
                                                         : NULL);
}

static char *find_hypervisor(const char *cpuinfo) {
    g_autofree char *x86_flags = keyed_text(cpuinfo, "flags");
    if (!x86_flags) return hypervisor_by_firmware();
    return text_has_word(x86_flags, "hypervisor") ? hypervisor_by_firmware() ?: g_strdup("unnamed")
                                                  : hypervisor_by_devices();
}

static char *find_container(void) {
    static const char *const marks[][2] = {
        {"/run/secrets/kubernetes.io", "Kubernetes"}, {"/run/.containerenv", "Podman"}, {"/.dockerenv", "Docker"}};
    for (size_t i = 0; i < G_N_ELEMENTS(marks); i++)
        if (path_is_inside(marks[i][0])) return g_strdup(marks[i][1]);
    return unless_empty(sysroot_read("/run/systemd/container"));
}

static char *find_kernel(void) {
    char *release = unless_empty(sysroot_read("/proc/sys/kernel/osrelease"));
    if (release) return release;
    g_autofree char *banner = sysroot_read("/proc/version");
    g_auto(GStrv) words = g_strsplit(banner ?: "", " ", 4); /* Linux version 6.1.0 ... */
    return g_strv_length(words) >= 3 ? g_strdup(words[2]) : NULL;
}

/* From "GNU C Library (Debian GLIBC 2.36-9) stable release version 2.36.", which running the library would print. */
static char *glibc_version(const char *image, size_t size) {
    static const char opening[] = "GNU C Library (";
    const char *found = image ? memmem(image, size, opening, strlen(opening)) : NULL;
    if (!found) return NULL;
    g_autofree char *banner = g_strndup(found, MIN(200, image + size - found));
    const char *package = banner + strlen(opening), *version = strstr(banner, "version ");
    if (!version) return NULL;
    version += strlen("version ");
    int digits = (int)strspn(version, "0123456789.");
    digits -= digits > 0 && version[digits - 1] == '.';
    return g_strdup_printf("glibc %.*s (%.*s)", digits, version, (int)strcspn(package, ")"), package);
}

static bool read_libc(Machine *machine, const char *path) {
    const int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file < 0) return false;
    elf_version(EV_CURRENT);
    Elf *elf = elf_begin(file, ELF_C_READ_MMAP, NULL);
    size_t size = 0;
    const char *image = elf_rawfile(elf, &size);
    machine->libc = strstr(path, "ld-musl") ? g_strdup("musl") : glibc_version(image, size);
    const void *id;
    const ssize_t length = elf_kind(elf) == ELF_K_ELF ? dwelf_elf_gnu_build_id(elf, &id) : 0;
    GString *hex = g_string_new(NULL);
    for (ssize_t i = 0; i < length; i++) g_string_append_printf(hex, "%02x", ((const uint8_t *)id)[i]);
    machine->libc_build_id = unless_empty(g_string_free(hex, false));
    elf_end(elf);
    close(file);
    return true;
}

static void find_libc(Machine *machine) {
    static const char *const places[] = {"/lib/ARCH-linux-gnu/libc.so.6",
                                         "/usr/lib/ARCH-linux-gnu/libc.so.6",
                                         "/lib64/libc.so.6",
                                         "/usr/lib64/libc.so.6",
                                         "/usr/lib/libc.so.6",
                                         "/lib/libc.so.6",
                                         "/lib/ld-musl-ARCH.so.1"};
    for (size_t i = 0; i < G_N_ELEMENTS(places); i++) {
        g_autoptr(GString) pattern = g_string_new(places[i]);
        g_string_replace(pattern, "ARCH", machine->architecture ?: "*", 1);
        g_autoptr(GPtrArray) found = paths_matching(pattern->str, NULL);
        g_autofree char *path = found->len ? sysroot_path("%s", (const char *)found->pdata[0]) : NULL;
        if (path && read_libc(machine, path)) return;
    }
}

void identity_read_system(Machine *machine, const char *cpuinfo) {
    g_autofree char *noted = sysroot_is_host() ? NULL : sysroot_read(SNAPSHOT_SYSTEM);
    if (!machine->hypervisor) machine->hypervisor = keyed_text(noted, "hypervisor") ?: find_hypervisor(cpuinfo);
    machine->kernel = find_kernel();
    machine->container = keyed_text(noted, "container") ?: find_container();
    machine->libc = keyed_text(noted, "libc");
    machine->libc_build_id = keyed_text(noted, "libc_build_id");
    if (!machine->libc && !machine->libc_build_id) find_libc(machine);
}
