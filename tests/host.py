"""What this host allows, found without asking cpuwhy, so that no test skips because the product is broken.

    @host.needs("perf_events", "two_cores")     on a test or a class
    host.require("ptrace")                      inside a test
    host.has("kernel_samples")                  to choose what to expect
    @host.needs_program("perf")                 of a package in tools/packages.txt

tests/check_skips.py fails CI on any skip but those of `needs` and `require`.
"""
import ctypes
import functools
import os
import platform
import resource
import shutil
import struct
import subprocess
import tempfile
import unittest
from pathlib import Path

LACKS = "the host lacks"
LIBC = ctypes.CDLL(None)
PERF_EVENT_OPEN = {"x86_64": 298, "aarch64": 241}[platform.machine()]
HARDWARE, SOFTWARE = 0, 1
EXCLUDE_KERNEL = 1 << 5
PTRACE_SEIZE = 0x4206
PROBES = {}


def probe(function):
    PROBES[function.__name__] = functools.cache(function)
    return function


def has(ability):
    return bool(PROBES[ability]())


def require(*abilities):
    for ability in abilities:
        if not has(ability):
            raise unittest.SkipTest(f"{LACKS} {ability}")


def needs(*abilities):
    lacking = [ability for ability in abilities if not has(ability)]
    return unittest.skipIf(lacking, f"{LACKS} {', '.join(lacking)}")


def needs_program(name):
    return unittest.skipUnless(shutil.which(name), f"{name} is not installed")


def succeeds(*command, **options):
    try:
        return subprocess.run(command, capture_output=True, timeout=60, **options).returncode == 0
    except OSError:
        return False


def builds_and_runs(language, source, *flags):
    with tempfile.TemporaryDirectory() as folder:
        program = f"{folder}/probe"
        return succeeds("cc", *flags, "-x", language, "-", "-o", program, input=source.encode()) and succeeds(program)


def event_opens(kind, flags=0, pid=0, cpu=-1, config1=0, config2=0):
    """The first event of a kind: cycles, or the CPU clock."""
    attr = struct.pack("IIQ24xQ8xQQ", kind, 72, 0, flags, config1, config2)
    event = LIBC.syscall(PERF_EVENT_OPEN, attr, *map(ctypes.c_long, (pid, cpu, -1, 0)))
    if event >= 0:
        os.close(event)
    return event >= 0


def may_seize(by_sibling):
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as target:
        def seize():
            return LIBC.ptrace(PTRACE_SEIZE, target.pid, None, None) == 0
        if not by_sibling:
            return seize()
        sibling = os.fork()
        if sibling == 0:
            os._exit(0 if seize() else 1)
        return os.waitpid(sibling, 0)[1] == 0


@probe
def perf_events():
    return event_opens(SOFTWARE, EXCLUDE_KERNEL)


@probe
def kernel_samples():
    return event_opens(SOFTWARE)


@probe
def cpu_wide_events():
    return event_opens(SOFTWARE, pid=-1, cpu=min(os.sched_getaffinity(0)))


@probe
def hardware_counters():
    return event_opens(HARDWARE, EXCLUDE_KERNEL)


@probe
def uprobes():
    kind = Path("/sys/bus/event_source/devices/uprobe/type")
    path = ctypes.create_string_buffer(os.fsencode(shutil.which("false")))
    return kind.exists() and event_opens(int(kind.read_text()), config1=ctypes.addressof(path))


@probe
def perf_tool():
    """Debian's perf may be installed and yet not run on this kernel."""
    return succeeds("perf", "stat", "-e", "task-clock", "true")


@probe
def ptrace():
    """Of a child."""
    return may_seize(by_sibling=False)


@probe
def ptrace_of_others():
    """Yama's ptrace_scope 1 allows only descendants."""
    return may_seize(by_sibling=True)


@probe
def sampling():
    return has("perf_events") or has("ptrace")


@probe
def kernel_addresses():
    with open("/proc/kallsyms") as lines:
        return any(int(line.split()[0], 16) for line in lines if line.endswith(" _text\n"))


@probe
def two_cores():
    siblings = "/sys/devices/system/cpu/cpu{}/topology/thread_siblings_list"
    return len({Path(siblings.format(cpu)).read_text() for cpu in os.sched_getaffinity(0)}) > 1


@probe
def root():
    return os.geteuid() == 0


@probe
def another_user():
    return succeeds("setpriv", "--reuid=65534", "--regid=65534", "--clear-groups", "true")


@probe
def setuid_programs():
    """And the right to install a seccomp filter that leaves them working."""
    with tempfile.TemporaryDirectory() as folder:
        program = shutil.copy(shutil.which("id"), folder)
        if not has("mount_namespaces") or not has("another_user"):
            return False
        os.chmod(folder, 0o755)
        os.chown(program, 65533, 65533)
        os.chmod(program, 0o4755)
        return succeeds("setpriv", "--reuid=65534", "sh", "-c", f'[ "$({program} -u)" = 65533 ]')


@probe
def kernel_kept_from_users():
    return int(Path("/proc/sys/kernel/perf_event_paranoid").read_text()) >= 2


@probe
def mount_namespaces():
    return succeeds("unshare", "--mount", "--pid", "--fork", "--mount-proc", "true")


@probe
def dnotify():
    return os.path.exists("/proc/sys/fs/dir-notify-enable")


@probe
def syncs_that_wait():
    """In /var/tmp. On tmpfs, or an overlay that is mounted volatile, a sync does nothing."""
    with tempfile.TemporaryFile(dir="/var/tmp", buffering=0) as file:
        before = resource.getrusage(resource.RUSAGE_THREAD).ru_nvcsw
        for _ in range(5):
            file.write(b"x")
            os.fsync(file.fileno())
        return resource.getrusage(resource.RUSAGE_THREAD).ru_nvcsw >= before + 5


@probe
def x86_64():
    return platform.machine() == "x86_64"


@probe
def programs_of_32_bits():
    exits = ".globl _start; _start: mov $1, %eax; xor %ebx, %ebx; int $0x80\n"
    return builds_and_runs("assembler", exits, "-m32", "-nostdlib", "-static")


@probe
def address_sanitizer():
    return builds_and_runs("c", "int main(void) { return 0; }", "-fsanitize=address")


@probe
def unsanitized_build():
    """ASan's shadow memory is past any limit on address space."""
    return b"libasan" not in subprocess.check_output(["readelf", "-d", os.environ["CPUWHY"]])


if __name__ == "__main__":
    os.environ.setdefault("CPUWHY", "build/cpuwhy")
    for name in PROBES:
        print(f"{name:22}{'yes' if has(name) else 'no'}")
