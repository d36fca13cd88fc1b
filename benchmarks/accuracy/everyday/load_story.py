# cause: garbage-collection. The collector keeps walking objects that all stay alive; fixed, a higher threshold.
# After https://github.com/renpy/renpy/pull/2307
import gc
import os
import pickle
import sys


def compile_chapter():
    return pickle.dumps([[n % 7, [["say", [n % 90]], ["show", [n % 11]]], []] for n in range(2000)])


def load_chapter(saved):
    statements = pickle.loads(saved)  # HERE
    for statement, following in zip(statements, statements[1:]):
        statement[2].append(following)
    return statements


if sys.argv[1:] == ["fixed"]:
    gc.set_threshold(10_000_000)
saved = compile_chapter()
story = [load_chapter(saved) for _ in range(110)]
print(sum(statement[0] for chapter in story for statement in chapter), flush=True)
os._exit(0)
