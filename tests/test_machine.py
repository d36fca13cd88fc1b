"""cpuwhy machine: snapshots, CPUID dumps and captures."""
import json
import os
import random
import shutil
import socket
import struct
import subprocess
import unittest

from fake_machine import CPU, MachineTest, cpuwhy


def pick(record, *keys):
    return tuple(record[key] for key in keys)


class Snapshots(MachineTest):
    def test_describes_a_server(self):
        machine = self.server().set_libc("2.31", "abcd1234").describe()
        self.assertEqual(pick(machine, "sockets", "cores", "threads", "numa_nodes"), (2, 4, 8, 2))
        self.assertEqual(pick(machine, "microarchitecture", "microcode", "nominal_hz", "kernel", "huge_pages"),
                         ("Broadwell", "0xb000040", 2.2e9, "5.4.0-imagined", "madvise"))
        self.assertEqual(pick(machine, "libc", "libc_build_id"), ("glibc 2.31 (Imagined 2.31-1)", "abcd1234"))
        self.assertEqual([pick(cache, "name", "bytes", "ways", "instances", "cpus") for cache in machine["caches"]],
                         [("L1d", 32768, 8, 4, "0,4"), ("L1i", 32768, 8, 4, "0,4"), ("L2", 262144, 8, 4, "0,4"),
                          ("L3", 5242880, 20, 2, "0-1,4-5")])
        self.assertEqual([state["exit_latency_us"] for state in machine["idle_states"]], [0, 2, 10, 40, 133])

    def test_inclusion_is_never_assumed(self):
        self.assertEqual({cache["inclusion"] for cache in self.server().describe()["caches"]}, {None})

    def test_nothing_of_the_host_shows(self):
        root = self.scratch()
        (root / "sys").mkdir()
        (root / "lib64").symlink_to("/lib64")
        (root / "lib").symlink_to("/lib")
        machine = json.loads(cpuwhy("machine", "--json", "--sysroot", root).stdout)["machine"]
        self.assertEqual({setting["value"] for setting in machine.pop("settings").values()}, {None})
        self.assertEqual(set(machine.pop("during").values()), {None})
        self.assertEqual({key: value for key, value in machine.items() if value not in (None, [])}, {})

    def test_offline_cpus_are_not_counted(self):
        machine = self.server().write({f"{CPU}/online": "1-3,5-7"}).describe()
        self.assertEqual(pick(machine, "cores", "threads"), (3, 6))
        self.assertEqual(machine["caches"][0]["cpus"], "1,5")

    def test_old_kernels_have_only_masks(self):
        server = self.server()
        for path in list(server.root.rglob("*_list")):
            mask = sum(1 << int(cpu) for cpu in path.read_text().split(","))
            path.with_name(path.name.replace("cpu_list", "cpu_map").replace("_list", "")).write_text(f"0,{mask:08x}\n")
            path.unlink()
        (server.root / CPU / "online").unlink()
        machine = server.describe()
        self.assertEqual(pick(machine, "sockets", "cores", "threads"), (2, 4, 8))
        self.assertEqual(machine["caches"][3]["cpus"], "0-1,4-5")

    def test_arm_cores_of_two_kinds(self):
        server = self.server(smt=False).write({"proc/cpuinfo": "".join(
            f"processor\t: {cpu}\nFeatures\t: fp asimd sve\nCPU implementer\t: 0x41\nCPU variant\t: 0x3\n"
            f"CPU part\t: {part}\nCPU revision\t: 1\n\n" for cpu, part in enumerate(["0xd05"] * 2 + ["0xd0b"] * 2))})
        machine = server.describe()
        self.assertEqual(pick(machine, "architecture", "vendor", "extensions"), ("aarch64", "ARM", ["asimd", "sve"]))
        self.assertEqual([pick(kind, "name", "cpus") for kind in machine["core_kinds"]],
                         [("Cortex-A55", "0-1"), ("Cortex-A76", "2-3")])
        server.write({f"{CPU}/cpu{cpu}/cpufreq/cpuinfo_max_freq": khz for cpu, khz in ((0, 1800000), (2, 2400000))})
        self.assertEqual(server.describe()["allowed_kind"], "Cortex-A76")
        server.write({"proc/self/status": "Cpus_allowed_list:\t1"})
        self.assertEqual(server.describe()["allowed_kind"], "Cortex-A55")

    def test_cgroup_limits(self):
        version_2 = {"proc/self/cgroup": "0::/pod/job", "sys/fs/cgroup/pod/job/cpu.max": "max 100000",
                     "sys/fs/cgroup/pod/cpu.max": "150000 100000", "sys/fs/cgroup/cpu.max": "400000 100000",
                     "sys/fs/cgroup/pod/job/memory.max": "max", "sys/fs/cgroup/pod/memory.max": 1 << 30}
        version_1 = {"proc/self/cgroup": "5:cpuset:/x\n4:cpu,cpuacct:/docker/1f/job\n3:memory:/\n0::/",
                     "proc/self/mountinfo": "9 8 0:7 /docker/1f /cg/cpu,cpuacct ro - cgroup cgroup rw,cpu,cpuacct",
                     "cg/cpu,cpuacct/job/cpu.cfs_quota_us": 75000, "cg/cpu,cpuacct/job/cpu.cfs_period_us": 50000,
                     "cg/cpu,cpuacct/cpu.cfs_quota_us": -1, "sys/fs/cgroup/memory/memory.limit_in_bytes": 1 << 30}
        for files in version_2, version_1:
            self.assertEqual(pick(self.server().write(files).describe(), "cpu_quota", "memory_limit_bytes"),
                             (1.5, 1 << 30))

    def test_pmus_and_sensors(self):
        pmus = "sys/bus/event_source/devices"
        machine = self.server().write({
            f"{pmus}/cpu/caps/max_precise": 3, f"{pmus}/cpu/caps/branches": 32, f"{pmus}/intel_pt/type": 8,
            f"{pmus}/uncore_imc_0/type": 9, f"{pmus}/uncore_imc_1/type": 10,
            "sys/class/hwmon/hwmon0/name": "nvme", "sys/class/hwmon/hwmon0/temp1_input": 30000,
            "sys/class/hwmon/hwmon1/name": "coretemp", "sys/class/hwmon/hwmon1/temp1_input": 61500}).describe()
        self.assertEqual([pick(pmu, "name", "instances", "offers") for pmu in machine["pmus"]],
                         [("cpu", 1, ["core counters", "LBR", "PEBS"]), ("intel_pt", 1, ["Processor Trace"]),
                          ("uncore_imc", 2, ["memory traffic"])])
        self.assertEqual(machine["sensors"], [{"name": "coretemp", "celsius": 61.5}])

    def test_damaged_files_crash_nothing(self):
        damage = [b"", b"\n", b"-1", b"0-", b"0-99999999999", b"9" * 30, b"\xff\x00\x1b[2J", b"[", b"a" * 5000, None]
        for seed in range(2 * len(damage)):
            server, chance = self.server(cores=2), random.Random(seed)
            for name in sorted(server.contents()):
                if chance.random() < 0.3 or (seed < len(damage) and "online" not in name):
                    text = damage[seed] if seed < len(damage) else chance.choice(damage)
                    (server.root / name).unlink()
                    (server.root / name).mkdir() if text is None else (server.root / name).write_bytes(text)
            for words in ["machine", "-v"], ["check", "--for", "latency"], ["tune", "--dry-run", "--for", "latency"]:
                done = cpuwhy(*words, "--sysroot", server.root)
                self.assertIn(done.returncode, (0, 1), (seed, words, done.stderr))
                self.assertNotRegex(done.stderr, "Sanitizer|runtime error|CRITICAL", (seed, words))
                self.assertNotIn("\x1b", done.stdout + done.stderr)

    def test_what_is_no_snapshot_is_refused(self):
        root = self.scratch()
        (root / "a.tar.gz").write_text("")
        (root / "linked").mkdir()
        (root / "linked/proc").symlink_to("/proc")
        for path, message in ((root / "a.tar.gz", "unpack"), (root / "b", "no such"), (root, "no snapshot"),
                              (root / "linked", "links out")):
            done = cpuwhy("machine", "--sysroot", path)
            self.assertEqual(done.returncode, 2)
            self.assertIn(message, done.stderr)

    def test_an_archive_may_add_a_level(self):
        outer = self.scratch()
        shutil.copytree(self.server().root, outer / "server")
        self.assertIn("4 cores", cpuwhy("machine", "--sysroot", outer).stdout)


def cache_leaf(level, kind, ways, sets, sharers, inclusive=False):
    return (sharers - 1) << 14 | level << 5 | kind, (ways - 1) << 22 | 63, sets - 1, inclusive << 1


def dump(vendor, signature, leaves_of, cpus=4):
    """As from `cpuid -r`, for one socket with two threads a core."""
    ebx, edx, ecx = struct.unpack("<3I", vendor.encode())
    text = ""
    for cpu in range(cpus):
        leaves = {(0, 0): (0x20, ebx, ecx, edx), (1, 0): (signature, 0, 0, 0), (0xb, 0): (1, 2, 0x100, cpu),
                  (0xb, 1): (4, cpus, 0x201, cpu), (0x80000000, 0): (0x80000021, 0, 0, 0), **leaves_of(cpu)}
        text += f"CPU {cpu}:\n" + "".join(
            "   0x%08x 0x%02x: eax=0x%08x ebx=0x%08x ecx=0x%08x edx=0x%08x\n" % (*key, *value)
            for key, value in leaves.items())
    return text


OLD_INTEL = dump("GenuineIntel", 0x50657, lambda cpu: {
    (2, 0): (0x00000301, 0x800000b5, 0, 0xc3), (4, 0): cache_leaf(1, 1, 8, 64, 2),
    (4, 1): cache_leaf(2, 3, 16, 1024, 2, True), (4, 2): cache_leaf(3, 3, 11, 40960, 16)})


class Dumps(MachineTest):
    def describe(self, text, *words):
        return json.loads(cpuwhy("machine", "--json", "--cpuid", "-", *words, input=text).stdout)["machine"]

    def tlbs(self, machine):
        return [pick(tlb, "level", "holds", "pages", "entries", "ways") for tlb in machine["tlbs"]]

    def test_intel_descriptors(self):
        machine = self.describe(OLD_INTEL)
        self.assertEqual(pick(machine, "microarchitecture", "sockets", "cores", "threads", "kernel", "hypervisor"),
                         ("Cascade Lake", 1, 2, 4, None, None))
        self.assertEqual([pick(cache, "name", "bytes", "instances", "inclusion") for cache in machine["caches"]],
                         [("L1d", 32768, 2, None), ("L2", 1 << 20, 2, "inclusive"),
                          ("L3", 28160 * 1024, 1, "non-inclusive")])
        self.assertEqual(self.tlbs(machine), [(1, "data", "4K", 64, 4), (2, "unified", "4K/2M", 1536, 6),
                                              (2, "unified", "1G", 16, 4)])

    def test_intel_hybrid(self):
        machine = self.describe(dump("GenuineIntel", 0x90672, lambda cpu: {
            (0x1a, 0): (0x40 << 24 if cpu < 2 else 0x20 << 24, 0, 0, 0), (0x18, 0): (2, 0, 0, 0),
            (4, 0): cache_leaf(1, 1, 12 if cpu < 2 else 8, 64, 2),
            (0x18, 1): (0, 8 << 16 | 0b0011, 64, 2 << 5 | 3), (0x18, 2): (0, 8 << 16 | 0b1001, 32, 2 << 5 | 3)}))
        self.assertEqual([pick(cache, "core_kind", "bytes") for cache in machine["caches"]],
                         [("P", 49152), ("E", 32768)])
        self.assertEqual(self.tlbs(machine)[:2], [(2, "unified", "4K/2M", 512, 8), (2, "unified", "4K/1G", 256, 8)])
        self.assertEqual(machine["stlb_entries"], 768)

    def test_amd(self):
        for scaled, entries in (0, 4096), (1, 4096):  # a hypervisor may hide the bit
            machine = self.describe(dump("AuthenticAMD", 0xb40f40, lambda cpu: {
                (0x80000005, 0): (0, 0xff60ff40, 0, 0), (0x80000006, 0): (0, 0x80800000, 0, 0),
                (0x8000001d, 0): cache_leaf(3, 3, 16, 32768, 4), (0x80000021, 0): (scaled << 14, 0, 0, 0)}))
            self.assertEqual(pick(machine, "family", "model", "microarchitecture"), (26, 68, "Zen 5"))
            self.assertEqual(machine["caches"][0]["bytes"], 32 << 20)
            self.assertEqual(self.tlbs(machine), [(1, "data", "4K", 96, 96), (1, "instruction", "4K", 64, 64),
                                                  (2, "data", "4K", entries, 16)])

    def test_as_people_paste_it(self):
        for text in (OLD_INTEL.upper(), OLD_INTEL.replace("\n", "\r\n\r\n"), "\ufeff" + OLD_INTEL,
                     "$ cpuid -r\n" + OLD_INTEL.replace("   ", "\t"), OLD_INTEL.replace("\n", "\n> ")):
            self.assertEqual(self.describe(text), self.describe(OLD_INTEL))

    def test_one_cpu_says_nothing_of_the_others(self):
        machine = self.describe(OLD_INTEL.split("CPU 1")[0].replace("CPU 0", "CPU"))
        self.assertEqual(pick(machine, "threads", "stlb_entries"), (None, 1536))
        self.assertEqual(pick(machine["caches"][2], "ways", "instances"), (11, None))

    def test_with_a_snapshot(self):
        machine = self.describe(OLD_INTEL, "--sysroot", self.server().root)
        self.assertEqual(pick(machine["caches"][3], "bytes", "inclusion"), (5242880, "non-inclusive"))

    def test_other_text_is_refused(self):
        for path, message in ("-", "cpuid -r"), ("/dev/zero", "at most"), ("/", "cannot read"):
            done = cpuwhy("machine", "--cpuid", path, input='CPU 0:\n   vendor_id = "GenuineIntel"\n')
            self.assertEqual(done.returncode, 2)
            self.assertIn(message, done.stderr)


class Captures(MachineTest):
    def capture(self, *words):
        """A description, that of its capture, and all the capture's text."""
        folder = self.scratch()
        original = json.loads(cpuwhy("machine", "--json", "--capture", folder / "m.tar.gz", *words).stdout)["machine"]
        subprocess.run(["tar", "xf", "m.tar.gz"], cwd=folder, check=True)
        (folder / "m.tar.gz").unlink()
        copy = json.loads(cpuwhy("machine", "--json", "--sysroot", folder).stdout)["machine"]
        return original, copy, "".join(path.read_text() for path in folder.rglob("*") if path.is_file())

    def test_a_capture_reads_back_the_same_without_names(self):
        server = self.server().set_libc("2.31", "abcd1234").set_latency_limit(1).write({
            "proc/cmdline": "root=UUID=secret ip=secret idle=poll", "proc/version": "Linux version 5 (me@secret)",
            "sys/class/dmi/id/product_serial": "secret", "proc/sys/kernel/hostname": "secret",
            "proc/self/cgroup": "0::/secret", "sys/fs/cgroup/secret/cpu.max": "50000 100000",
            "proc/swaps": "Filename\n/home/secret/swap"})
        with open(server.root / "proc/cpuinfo", "a") as cpuinfo:
            cpuinfo.write("Serial\t\t: secret\n")
        original, copy, text = self.capture("--sysroot", server.root)
        self.assertEqual(copy, original)
        self.assertNotIn("secret", text)

    def test_this_machine(self):
        original, copy, text = self.capture()
        for key in "model_name", "cores", "sockets", "caches", "tlbs", "hypervisor", "libc_build_id", "cpu_quota":
            self.assertEqual(copy[key], original[key], key)
        self.assertEqual(original["threads"], os.sysconf("SC_NPROCESSORS_ONLN"))
        self.assertNotIn(socket.gethostname(), text.splitlines())


if __name__ == "__main__":
    unittest.main()
