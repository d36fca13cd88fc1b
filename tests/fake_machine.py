"""Builds the /proc and /sys of a machine that does not exist, for --sysroot."""
import json
import os
import struct
import subprocess
import tempfile
import unittest
from pathlib import Path

CPU = "sys/devices/system/cpu"
STATES = [("POLL", 0), ("C1", 2), ("C1E", 10), ("C3", 40), ("C6", 133)]
NO_LIMIT = 2_000_000_000


def cpuwhy(*words, **options):
    return subprocess.run([os.environ["CPUWHY"], *map(str, words)], capture_output=True, text=True, timeout=120,
                          **options)


def as_list(cpus):
    return ",".join(map(str, cpus))


class FakeMachine:
    """A two-socket Broadwell server, set up well for repeatable results. CPU n's sibling is n + cores."""

    def __init__(self, root, cores=4, smt=True):
        self.root = Path(root)
        self.cores = cores
        self.cpus = range(cores * (2 if smt else 1))
        self.write({
            "proc/cpuinfo": "".join(
                f"processor\t: {cpu}\nvendor_id\t: GenuineIntel\ncpu family\t: 6\nmodel\t\t: 79\n"
                "model name\t: Imagined Xeon @ 2.20GHz\nstepping\t: 1\nmicrocode\t: 0xb000040\n"
                "flags\t\t: fpu lm sse2 avx avx2 monitor\n\n" for cpu in self.cpus),
            "proc/cmdline": "root=/dev/sda1 quiet",
            "proc/sys/kernel/osrelease": "5.4.0-imagined",
            "proc/sys/kernel/nmi_watchdog": 0,
            "sys/kernel/mm/transparent_hugepage/enabled": "always [madvise] never",
            "sys/devices/system/node/node0/distance": "10 21",
            "sys/devices/system/node/node1/distance": "21 10",
            f"{CPU}/online": f"0-{self.cpus[-1]}",
            f"{CPU}/smt/active": int(smt),
            f"{CPU}/smt/control": "on" if smt else "off",
            f"{CPU}/intel_pstate/no_turbo": 1,
        })
        for cpu in self.cpus:
            self.add_cpu(cpu)
        self.set_idle_time(POLL=1, C1=200, C6=9000)
        self.set_latency_limit(NO_LIMIT)

    def add_cpu(self, cpu):
        def socket(other):
            return other % self.cores // (self.cores // 2)
        core = as_list(other for other in self.cpus if other % self.cores == cpu % self.cores)
        package = as_list(other for other in self.cpus if socket(other) == socket(cpu))
        files = {"online": 1, "topology/thread_siblings_list": core, "topology/core_siblings_list": package,
                 "cpufreq/scaling_governor": "performance"}
        caches = [(1, "Data", 32, 8, core), (1, "Instruction", 32, 8, core), (2, "Unified", 256, 8, core),
                  (3, "Unified", 5120, 20, package)]
        for index, (level, kind, kib, ways, sharers) in enumerate(caches):
            values = {"level": level, "type": kind, "size": f"{kib}K", "ways_of_associativity": ways,
                      "number_of_sets": kib * 16 // ways, "coherency_line_size": 64, "shared_cpu_list": sharers}
            files.update({f"cache/index{index}/{name}": value for name, value in values.items()})
        for index, (name, latency) in enumerate(STATES):
            values = {"name": name, "latency": latency, "disable": 0}
            files.update({f"cpuidle/state{index}/{name}": value for name, value in values.items()})
        self.write({f"{CPU}/cpu{cpu}/{name}": value for name, value in files.items()})

    def write(self, files):
        for name, value in files.items():
            path = self.root / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(value if isinstance(value, bytes) else f"{value}\n".encode())
        return self

    def write_each_cpu(self, name, value):
        return self.write({f"{CPU}/cpu{cpu}/{name}": value for cpu in self.cpus})

    def set_idle_time(self, **seconds):
        for index, (name, _) in enumerate(STATES):
            self.write_each_cpu(f"cpuidle/state{index}/time", seconds.get(name, 0) * 10**6)
        return self

    def set_latency_limit(self, microseconds):
        return self.write({"dev/cpu_dma_latency": struct.pack("=i", microseconds)})

    def set_libc(self, version, build_id):
        source = f'const char banner[] = "GNU C Library (Imagined {version}-1) stable release version {version}.";'
        self.write({"lib64/libc.so.6": b""})
        subprocess.run(["cc", "-shared", "-xc", "-", f"-Wl,--build-id=0x{build_id}", "-o",
                        self.root / "lib64/libc.so.6"], input=source, text=True, check=True)
        return self

    def contents(self):
        return {str(path.relative_to(self.root)): path.read_bytes() for path in self.root.rglob("*") if path.is_file()}

    def ask(self, *words):
        """The exit code and the document of a command on this machine."""
        done = cpuwhy(*words, "--json", "--sysroot", self.root)
        return done.returncode, json.loads(done.stdout or done.stderr)

    def describe(self):
        return self.ask("machine")[1]["machine"]


class MachineTest(unittest.TestCase):
    def scratch(self):
        directory = tempfile.TemporaryDirectory()
        self.addCleanup(directory.cleanup)
        return Path(directory.name)

    def server(self, **options):
        return FakeMachine(self.scratch(), **options)
