# cause: interpreter-lock. Two threads work out image signatures in pure Python; fixed, two processes.
# After https://github.com/markusressel/py-image-dedup/issues/83
import random
import sys
from collections import Counter
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

SIDE = 288
GRID = 9


def load(number):
    return random.Random(number % 100).randbytes(SIDE * SIDE)


def signature(number):
    pixels = load(number)
    cell = SIDE // GRID
    sums = [[0] * GRID for _ in range(GRID)]
    for y in range(SIDE):
        row = sums[y // cell]
        for x in range(SIDE):  # HERE
            row[x // cell] += pixels[y * SIDE + x]  # HERE
    return tuple(left < right for row in sums for left, right in zip(row, row[1:]))


def main():
    executor = ProcessPoolExecutor if sys.argv[1:] == ["fixed"] else ThreadPoolExecutor
    with executor(max_workers=2) as pool:
        copies = Counter(pool.map(signature, range(200), chunksize=10))  # HERE
    print(len(copies), "different photos,", sum(copies.values()) - len(copies), "duplicates")


if __name__ == "__main__":
    main()
