"""Writes seeds/perf_data: small recordings that between them have every kind of record and field that is read."""
import struct
from pathlib import Path

(IP, TID, TIME, ADDR, READ, CHAIN, ID, CPU, PERIOD, STREAM, RAW, BRANCHES, REGISTERS, STACK, WEIGHT, SOURCE,
 IDENTIFIER) = (1 << bit for bit in range(17))
USUAL = IDENTIFIER | IP | TID | TIME | CPU | PERIOD
KERNEL, USER, CODE, KERNEL_CODE = 1, 2, 0x400000, 0xffffffff81000000
SOURCE_CODE = 0x7e << 56


def words(*values):
    return struct.pack(f"<{len(values)}Q", *(value % 2**64 for value in values))


def halves(*values):
    return struct.pack(f"<{len(values)}I", *(value % 2**32 for value in values))


def padded(text):
    return text.encode() + bytes(8 - len(text) % 8)


def sized(text):
    return halves(len(padded(text))) + padded(text)


def record(kind, body, misc=0):
    return struct.pack("<IHH", kind, misc, 8 + len(body)) + body


def attr(kind, config, fields):
    start = halves(kind, 128) + words(config, 1000, fields, 0b1111 if fields & READ else 0, 1 << 18 | 1 << 26)
    return (start + bytes(24) + words(9, 0b111000000) + halves(64)).ljust(128, b"\0")


def side(kind, body, time, misc=USER, tid=10):
    return record(kind, body + halves(10, tid) + words(time, 0, 1), misc)


def sample(event, fields, step):
    kernel, tid, ip = step % 4 == 3, 10 + step % 2, CODE + 0x2000 + 16 * (step % 3)
    parts = [(IDENTIFIER, words(event)), (IP, words(KERNEL_CODE + 64 if kernel else ip)), (TID, halves(10, tid)),
             (TIME, words(10**8 * (step + 1))), (ADDR, words(0x700000 + 8 * (step % 2))), (CPU, words(step % 2)),
             (PERIOD, words(10**8)), (READ, words(2, 9, 9, 100 * step, 1, 70 * step, 2)),
             (CHAIN, words(5, -128, KERNEL_CODE + 64, -512, ip, 0x900010)), (RAW, halves(4, 0)),
             (BRANCHES, words(2, ip, ip + 32, 1 | 5 << 4, ip - 64, ip - 8, 2)),
             (REGISTERS, words(2, 0x7000, 0x7000, ip)), (STACK, words(16, 0x7010, ip, 16)), (WEIGHT, words(200)),
             (SOURCE, words([2 | 0x42 << 5 | 0x10 << 19, 4 | 0xa << 5, 2 | 0x102 << 5 | 4 << 26][step % 3]))]
    return record(9, b"".join(part for field, part in parts if fields & field), KERNEL if kernel else USER)


def life(events):
    kernel = words(KERNEL_CODE, 1 << 24, KERNEL_CODE) + padded("[kernel.kallsyms]_text")
    yield side(1, halves(-1, 0) + kernel, 0, KERNEL)
    yield side(17, words(KERNEL_CODE) + halves(128, 1) + padded("__x64_sys_futex"), 0)
    yield side(3, halves(10, 10) + padded("app"), 1, USER | 1 << 13)
    for start, protection, path in (CODE, 5, "/usr/bin/true"), (0x700000, 3, "[heap]"), (0x900000, 7, "//anon"):
        yield side(10, halves(10, 10) + words(start, 0x10000, 0, 0, 0, 0) + halves(protection, 2) + padded(path), 2)
    for process, thread in (10, 11), (12, 12):
        yield side(7, halves(process, 10, thread, 10) + words(3), 3)
    for step in range(6):
        yield from (sample(number + 1, event[3], step) for number, event in enumerate(events))
        yield side(14, b"", 10**8 * (step + 1) + 5, step % 2 << 13)
    yield record(68, b"") + side(2, words(1, 3), 10**9) + side(5, words(0, 1, 1), 10**9) + side(13, words(2), 10**9)
    yield side(4, halves(10, 10, 11, 10) + words(10**9), 10**9)


def note(kind, time, period=0, frames=(), text=""):
    chain = words(-512, *frames) if frames else b""
    return side(8, halves(10, 10) + words(0) + b"cpuwhy1\0" + halves(kind, len(chain) // 8) + words(period) + chain
                + padded(text), time)


def own_life(events):
    """What cpuwhy's recorder adds: runtimes' frames, what registers showed, and notes."""
    yield from life(events)
    for number, path in enumerate(["[python]:own:/a%20b.py:3:f", "[python]:other::0:sum", "[command]:other::0:cc"]):
        yield side(10, halves(10, 10) + words(SOURCE_CODE + number, 1, 0, 0, 0, 0) + halves(1, 0)
                   + padded("[stack-frame]:" + path), 10**9)
    derived = [b"cwA1" + words(0x700008) + halves(-4, 8 | 10 << 16), b"cwU1",
               b"cwK1" + halves(0, 3, 1) + b"write\0/dev/null\0" + bytes(4)]
    for step, raw in enumerate(derived * 2):
        yield record(9, words(1, CODE + 0x2000) + halves(10, 10 + step % 2) + words(10**9 + step, step % 2, 10**8)
                     + words(3, -512, SOURCE_CODE + 1, SOURCE_CODE) + halves(len(raw)) + raw, USER)
    for kind, more in ("sleep", '"call":"nanosleep"'), ("socket", '"for_work":true'), ("lock", '"target":"door"'):
        yield note(1, 2 * 10**9, 10**8, [CODE + 0x2000, SOURCE_CODE],
                   f'{{"kind":"{kind}",{more},"count":2,"running_ns":400000000,"idle_ns":90000000}}')
    yield note(2, 2 * 10**9, 10**7, [SOURCE_CODE + 2, SOURCE_CODE])
    yield note(3, 2 * 10**9, text='{"times":{"window_s":2,"user_s":1,"kernel_s":0.3,"faults":90,"transfers":'
               '{"writes":9,"written_bytes":9}},"serial_s":1,"parallel_s":0.2,"cpus":2,"outlived":true,'
               '"processes":[{"command":"cc a.c","count":2,"cpu_s":1,"elapsed_s":1,"executed":true}]}')


def features(events):
    named = b"".join(attr(*event[1:]) + halves(1) + sized(event[0]) + words(number + 1)
                     for number, event in enumerate(events))
    return {2: record(67, halves(-1) + bytes(range(24)) + padded("/lib/gone.so"), USER), 3: sized("host"),
            4: sized("6.1.0"), 6: sized("x86_64"), 11: halves(2) + sized("perf") + sized("record"),
            12: halves(len(events), 128) + named, 21: words(10**8, 10**9)}


def filed(*events, records=life):
    ids, data = words(*range(1, len(events) + 1)), b"".join(records(events))
    attrs = b"".join(attr(*event[1:]) + words(104 + 8 * number, 8) for number, event in enumerate(events))
    start, table, bodies = 104 + len(ids) + len(attrs), b"", b""
    for body in features(events).values():
        table += words(start + len(data) + 16 * len(features(events)) + len(bodies), len(body))
        bodies += body
    bits = sum(1 << bit for bit in features(events))
    header = b"PERFILE2" + words(104, 144, 104 + len(ids), len(attrs), start, len(data), 0, 0, bits, 0, 0, 0)
    return header + ids + attrs + data + table + bodies


def in_zstd(data):
    """A frame of one raw block, so that changes reach the records inside."""
    return record(81, b"\x28\xb5\x2f\xfd\0\x58" + (len(data) << 3).to_bytes(3, "little") + data)


def piped(*events, wrap=lambda data: data):
    attrs = b"".join(record(64, attr(*event[1:]) + words(number + 1)) for number, event in enumerate(events))
    told = b"".join(record(80, words(bit) + body) for bit, body in features(events).items())
    skipped = record(71, words(8, 0, 0, 0, 0)) + bytes(8) + record(66, halves(8, 0)) + bytes(8)
    renamed = record(78, words(2, 1) + padded(events[0][0]))
    return b"PERFILE2" + words(16) + attrs + told + renamed + skipped + wrap(b"".join(life(events)))


SEEDS = {
    "chains": filed(("cpu-clock", 1, 0, USUAL | CHAIN), ("offcpu-time", 1, 10, USUAL | CHAIN)),
    "stacks": filed(("cycles", 0, 0, USUAL | CHAIN | REGISTERS | STACK | RAW)),
    "notes": filed(("cpu-clock", 1, 0, USUAL | CHAIN | RAW), records=own_life),
    "group": piped(("cycles", 0, 0, USUAL | READ | BRANCHES), ("instructions", 0, 1, USUAL | READ)),
    "memory": piped(("cpu/mem-loads/", 4, 0x1cd, USUAL | ADDR | WEIGHT | SOURCE), wrap=in_zstd),
}
for name, contents in SEEDS.items():
    (Path(__file__).parent / "seeds/perf_data" / f"{name}.data").write_bytes(contents)
