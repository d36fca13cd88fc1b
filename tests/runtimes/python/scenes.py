"""scenes.py SCENE SECONDS: spends its time on the line that is marked for the scene. It runs on Python 3.8."""
import asyncio
import gc
import os
import sqlite3
import sys
import threading
import time
from urllib.parse import urljoin

SECONDS = float(sys.argv[2])


def turns():
    end = time.monotonic() + SECONDS
    while time.monotonic() < end:
        yield


class Catalogue:
    names = [str(n) for n in range(20000)]

    @staticmethod
    def search():
        for _ in turns():
            assert "none" not in Catalogue.names  # search

    @classmethod
    def count(cls):
        return sum(cls.names.count("7") for _ in "abcdefghij")  # serve


def squares():
    for _ in turns():
        yield 7 ** 20000  # generator


def generator():
    return max(squares())


async def handle():
    for _ in turns():
        assert 7 ** 20000  # coroutine
        await asyncio.sleep(0)


async def serve():
    await asyncio.gather(handle(), handle())


def coroutine():
    asyncio.run(serve())


def library():
    for turn, _ in enumerate(turns()):
        [urljoin(f"file:///{turn}/b", f"../{n}") for n in range(100)]  # library


def score(n):
    return 7 ** 20000 % 10 + n  # callback


def callback():
    database = sqlite3.connect(":memory:")
    database.create_function("score", 1, score)
    for _ in turns():
        database.execute("select score(1)").fetchall()


def work():
    for _ in turns():
        assert 7 ** 20000  # threads


def threads():
    workers = [threading.Thread(target=work) for _ in range(3)]
    for worker in workers:
        worker.start()
    for worker in workers:
        worker.join()


def größe():
    for _ in turns():
        assert 7 ** 20000  # forked


def forked():
    if os.fork() == 0:
        größe()
        os._exit(0)
    os.wait()


def deep(levels=60):
    if levels:
        return list(map(deep, [levels - 1]))
    for _ in turns():
        assert 7 ** 20000  # deep


def collect():
    kept = [[] for _ in range(100000)]
    for _ in turns():
        gc.collect()  # collect
    return kept


def sleep():
    time.sleep(SECONDS)  # sleep


def compiled():
    """Each function is freed before the next is made, so they come to share their addresses."""
    for turn, _ in enumerate(turns()):
        name, scope = "ab"[turn % 2], {}
        exec(compile(f"def {name}(call): call()", f"<{name}>", "exec"), scope)
        scope.pop(name)(in_b if turn % 2 else in_a)


def in_a():
    assert 7 ** 30000


def in_b():
    assert 7 ** 30000


def free_number(taken):
    number = 0
    while number in taken:
        number += 1
    return number


def probe():
    taken = set()
    while time.process_time() < SECONDS:
        taken.add(free_number(taken))


def serve_lines():
    for _ in sys.stdin:
        print(Catalogue.count(), flush=True)


search = Catalogue.search
print("ready", flush=True)
for scene in sys.argv[1].split(","):
    globals()[scene]()
