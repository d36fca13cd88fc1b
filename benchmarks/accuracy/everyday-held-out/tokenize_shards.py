# cause: interpreter-lock. Two threads split stories into tokens in pure Python; fixed, two processes.
# After https://github.com/karpathy/llama2.c/pull/167
import random
import sys
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

WORDS = "once there was a little fox who found shiny stones near the river and carried them home to mother".split()
PIECES = sorted({word[start:start + size] for word in WORDS for start in range(len(word)) for size in (1, 2, 3)})
VOCABULARY = {piece: number for number, piece in enumerate([" ", *PIECES])}


def encode(text):
    tokens, at = [], 0
    while at < len(text):  # HERE
        size = 6
        while text[at:at + size] not in VOCABULARY:  # HERE
            size -= 1
        tokens.append(VOCABULARY[text[at:at + size]])  # HERE
        at += size
    return tokens


def process_shard(shard):
    source = random.Random(shard)
    count = checksum = 0
    for _ in range(1200):
        tokens = encode(" ".join(source.choices(WORDS, k=120)))  # HERE
        count += len(tokens)
        checksum += sum(tokens)
    return count, checksum


if __name__ == "__main__":
    executor = ProcessPoolExecutor if sys.argv[1:] == ["fixed"] else ThreadPoolExecutor
    with executor(max_workers=2) as pool:
        for shard, result in enumerate(pool.map(process_shard, range(8))):  # HERE
            print(shard, *result)
