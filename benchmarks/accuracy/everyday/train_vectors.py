# cause: interpreter-lock. Two threads do arithmetic in pure Python; fixed, two processes.
# After https://github.com/Lancern/asm2vec/issues/7
import math
import multiprocessing
import queue
import random
import sys
import threading


def train(seed, results):
    rng = random.Random(seed)
    tokens = [[rng.gauss(0, 1) for _ in range(48)] for _ in range(200)]
    vector = [0.0] * 48
    for step in range(110000):
        token = tokens[step * 7 % 200]
        score = sum(a * b for a, b in zip(vector, token))  # HERE
        gain = 0.01 * (step % 2 - 1 / (1 + math.exp(-score)))
        vector = [a + gain * b for a, b in zip(vector, token)]  # HERE
    results.put(round(math.hypot(*vector), 6))


if __name__ == "__main__":
    if sys.argv[1:] == ["fixed"]:
        worker, results = multiprocessing.Process, multiprocessing.Queue()
    else:
        worker, results = threading.Thread, queue.Queue()
    workers = [worker(target=train, args=(seed, results)) for seed in range(2)]
    for each in workers:
        each.start()
    for each in workers:
        each.join()  # HERE
    print(sorted(results.get() for _ in workers))
