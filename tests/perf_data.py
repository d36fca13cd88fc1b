"""Writes small perf.data files, for tests."""
import re
import struct
import subprocess

IP, TID, TIME, ADDR, CPU, PERIOD = 1, 2, 4, 8, 1 << 7, 1 << 8
BRANCH_STACK, REGS_USER, WEIGHT, DATA_SRC, IDENTIFIER = 1 << 11, 1 << 12, 1 << 14, 1 << 15, 1 << 16
HARDWARE, SOFTWARE, RAW = 0, 1, 4
ANY_BRANCH, CALL_STACK = 1 << 3, 1 << 11
USER_MODE, EXACT_IP, WITH_BUILD_ID = 2, 1 << 14, 1 << 14
X86_REGISTERS = "ax bx cx dx si di bp sp ip flags".split()


def build_id(path):
    notes = subprocess.check_output(["readelf", "-n", path], text=True)
    return bytes.fromhex(re.search(r"Build ID: (\w+)", notes)[1])


class Event:
    """A timer, unless told otherwise. `fields` are the sample's, beside those that all have."""

    def __init__(self, kind=SOFTWARE, config=0, fields=0, precise=0, branches=0, period=250_000):
        self.fields = fields | IDENTIFIER | IP | TID | TIME | PERIOD
        self.period = period
        registers = (1 << len(X86_REGISTERS)) - 1 if fields & REGS_USER else 0
        self.attr = struct.pack("<IIQQQQQ24xQQ40x", kind, 128, config, period, self.fields, 0, precise << 15, branches,
                                registers)


class Recording:
    def __init__(self, *events):
        self.events = events
        self.records = []

    def add(self, kind, misc, body):
        body += bytes(-len(body) % 8)
        self.records.append(struct.pack("<IHH", kind, misc, 8 + len(body)) + body)

    def map(self, pid, start, length, path, build=b"", inode=0, protection=5, shared=False):
        identity = struct.pack("<B3x20s", len(build), build) if build else struct.pack("<8xQ8x", inode)
        self.add(10, USER_MODE | (WITH_BUILD_ID if build else 0),
                 struct.pack("<IIQQQ24sII", pid, pid, start, length, 0, identity, protection, 1 if shared else 2)
                 + str(path).encode() + b"\0")

    def sample(self, ip, pid=1, tid=None, time=1, cpu=0, event=0, misc=USER_MODE, address=0, weight=0, source=0,
               branches=(), **registers):
        """Branches are (from, to, flags), the newest first."""
        fields = self.events[event].fields
        stack = [len(branches), *(word for branch in branches for word in branch)]
        values = [2, *({"ip": ip, **registers}.get(name, 0) for name in X86_REGISTERS)]
        parts = [(IDENTIFIER, [event + 1]), (IP, [ip]), (TID, [pid | (tid or pid) << 32]), (TIME, [time]),
                 (ADDR, [address]), (CPU, [cpu]), (PERIOD, [self.events[event].period]), (BRANCH_STACK, stack),
                 (REGS_USER, values), (WEIGHT, [weight]), (DATA_SRC, [source])]
        words = [word for field, part in parts if fields & field for word in part]
        self.add(9, misc, struct.pack(f"<{len(words)}Q", *words))

    def write(self, path):
        count, data = len(self.events), b"".join(self.records)
        ids = struct.pack(f"<{count}Q", *range(1, count + 1))
        attrs = b"".join(event.attr + struct.pack("<QQ", 104 + 8 * i, 8) for i, event in enumerate(self.events))
        start = 104 + len(ids)
        header = struct.pack("<8s6Q48x", b"PERFILE2", 104, 144, start, len(attrs), start + len(attrs), len(data))
        path.write_bytes(header + ids + attrs + data)
        return path
