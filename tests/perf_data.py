"""Writes small perf.data files, for tests."""
import re
import struct
import subprocess

(IP, TID, TIME, ADDR, READ, CALLCHAIN, ID, CPU, PERIOD, STREAM_ID, RAW_DATA, BRANCH_STACK, REGS_USER, STACK_USER,
 WEIGHT, DATA_SRC, IDENTIFIER) = (1 << bit for bit in range(17))
HARDWARE, SOFTWARE, RAW = 0, 1, 4
ANY_BRANCH, CALL_STACK = 1 << 3, 1 << 11
KERNEL_MODE, USER_MODE, EXACT_IP, WITH_BUILD_ID, BY_EXEC = 1, 2, 1 << 14, 1 << 14, 1 << 13
IN_KERNEL, IN_USER = 2**64 - 128, 2**64 - 512  # markers in a call chain
GROUP_WITH_IDS = 4 | 8
BUILD_IDS, HOST, RELEASE, ARCH, EVENT_NAMES, DIRECTORY = 2, 3, 4, 6, 12, 24
X86_REGISTERS = "ax bx cx dx si di bp sp ip flags".split()


def build_id(path):
    notes = subprocess.check_output(["readelf", "-n", path], text=True)
    return bytes.fromhex(re.search(r"Build ID: (\w+)", notes)[1])


def words(*values):
    return struct.pack(f"<{len(values)}Q", *values)


def padded(body):
    return body + bytes(-len(body) % 8)


def record(kind, body=b"", misc=0):
    return struct.pack("<IHH", kind, misc, 8 + len(body)) + body


def text(string):
    body = padded(string.encode() + b"\0")
    return struct.pack("<I", len(body)) + body


ZSTD_START = b"\x28\xb5\x2f\xfd\x00\x58"  # a frame with a window of 2 MiB, which perf never ends


def zstd_block(data, repeats=None):
    """Stored as it is, or one byte repeated."""
    return ((repeats or len(data)) << 3 | (2 if repeats else 0)).to_bytes(3, "little") + data


def compressed(stream, piece_bytes, kind=81):
    pieces = [stream[at:at + piece_bytes] for at in range(0, len(stream), piece_bytes)]
    return [record(kind, piece if kind == 81 else padded(words(len(piece)) + piece)) for piece in pieces]


class Event:
    """A timer, unless told otherwise. `fields` are the sample's, beside those that all have unless `without` them."""

    def __init__(self, kind=SOFTWARE, config=0, fields=0, precise=0, branches=0, period=250_000, name=None, without=0,
                 size=128, read_format=0, timed=False):
        """With `timed`, records other than samples end with ids too."""
        self.fields = (fields | IDENTIFIER | IP | TID | TIME | PERIOD) & ~without
        self.period, self.name, self.timed = period, name, timed
        registers = (1 << len(X86_REGISTERS)) - 1 if fields & REGS_USER else 0
        self.attr = struct.pack("<IIQQQQQ24xQQ400x", kind, size, config, period, self.fields, read_format,
                                precise << 15 | timed << 18, branches, registers)[:size]


class Recording:
    def __init__(self, *events):
        self.events = events
        self.records = []
        self.features = {}
        if any(event.name for event in events):
            self.features[EVENT_NAMES] = struct.pack("<II", len(events), len(events[0].attr)) + b"".join(
                event.attr + struct.pack("<I", 1) + text(event.name) + words(i + 1) for i, event in enumerate(events))

    def add(self, kind, misc, body, time=0):
        first = self.events[0]
        trailer = [(TID, 0), (TIME, time), (ID, 1), (STREAM_ID, 1), (CPU, 0), (IDENTIFIER, 1)]
        ids = [word for field, word in trailer if first.fields & field and first.timed and kind != 9]
        self.records.append(record(kind, padded(body) + words(*ids), misc))

    def map(self, pid, start, length, path, build=b"", inode=0, protection=5, shared=False, time=0, offset=0,
            mode=USER_MODE):
        identity = struct.pack("<B3x20s", len(build), build) if build else struct.pack("<8xQ8x", inode)
        self.add(10, mode | (WITH_BUILD_ID if build else 0),
                 struct.pack("<iiQQQ24sII", pid, pid, start, length, offset, identity, protection, 1 if shared else 2)
                 + str(path).encode() + b"\0", time)

    def name(self, pid, name, tid=None, misc=0, time=0):
        self.add(3, misc, struct.pack("<II", pid, tid or pid) + name.encode() + b"\0", time)

    def fork(self, parent, pid, tid=None, time=0):
        self.add(7, 0, struct.pack("<IIIIQ", pid, parent, tid or pid, parent, time), time)

    def end_round(self):
        self.records.append(record(68))

    def list_build_id(self, path, build, mode=USER_MODE):
        """As perf did before it gave the size."""
        entry = record(0, padded(struct.pack("<i24s", -1, build) + str(path).encode() + b"\0"), mode)
        self.features[BUILD_IDS] = self.features.get(BUILD_IDS, b"") + entry

    def sample(self, ip, pid=1, tid=None, time=1, cpu=0, event=0, misc=USER_MODE, address=0, weight=0, source=0,
               branches=(), chain=(), readings=(), period=None, **registers):
        """Branches are (from, to, flags), the newest first. Readings are the values of the first events."""
        fields = self.events[event].fields
        stack = [len(branches), *(word for branch in branches for word in branch)]
        values = [2, *({"ip": ip, **registers}.get(name, 0) for name in X86_REGISTERS)]
        group = [len(readings), *(word for i, value in enumerate(readings) for word in (value, i + 1))]
        parts = [(IDENTIFIER, [event + 1]), (IP, [ip]), (TID, [pid | (tid or pid) << 32]), (TIME, [time]),
                 (ADDR, [address]), (ID, [event + 1]), (STREAM_ID, [0]), (CPU, [cpu]),
                 (PERIOD, [period or self.events[event].period]), (READ, group), (CALLCHAIN, [len(chain), *chain]),
                 (BRANCH_STACK, stack), (REGS_USER, values), (WEIGHT, [weight]), (DATA_SRC, [source])]
        self.add(9, misc, words(*(word for field, part in parts if fields & field for word in part)))

    def head(self, data_bytes):
        count = len(self.events)
        ids = words(*range(1, count + 1))
        attrs = b"".join(event.attr + words(104 + 8 * i, 8) for i, event in enumerate(self.events))
        start = 104 + len(ids)
        bits = sum(1 << feature for feature in self.features).to_bytes(32, "little")
        return b"PERFILE2" + words(104, len(attrs) // count, start, len(attrs), start + len(attrs), data_bytes, 0,
                                   0) + bits + ids + attrs

    def whole(self):
        data = b"".join(self.records)
        table, contents = b"", b""
        for _, feature in sorted(self.features.items()):
            table += words(len(self.head(0)) + len(data) + 16 * len(self.features) + len(contents), len(feature))
            contents += feature
        return self.head(len(data)) + data + table + contents

    def unfinished(self):
        """As a recorder that was killed leaves it."""
        return self.head(0) + b"".join(self.records)

    def piped(self):
        attrs = [record(64, event.attr + words(i + 1)) for i, event in enumerate(self.events)]
        features = [record(80, words(number) + feature) for number, feature in self.features.items()]
        return b"PERFILE2" + words(16) + b"".join(attrs + features + self.records)

    def write(self, path):
        path.write_bytes(self.whole())
        return path
