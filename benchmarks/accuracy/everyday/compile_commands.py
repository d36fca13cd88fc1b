# cause: interpreter-lock. Two threads split command lines in pure Python; fixed, two processes.
# After https://github.com/hedronvision/bazel-compile-commands-extractor/pull/250
import shlex
import sys
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor


def include_folders(target):
    folders = set()
    for unit in range(70):
        flags = " ".join(f"-I 'external/lib {(target + unit * k) % 90}/include' -DOPT_{k}=1" for k in range(24))
        words = shlex.split(f"cc {flags} -c pkg{target}/unit{unit}.c")  # HERE
        folders.update(words[i + 1] for i, word in enumerate(words) if word == "-I")
    return folders


if __name__ == "__main__":
    executor = ProcessPoolExecutor if sys.argv[1:] == ["fixed"] else ThreadPoolExecutor
    with executor(2) as pool:
        found = list(pool.map(include_folders, range(40)))  # HERE
    print(sum(map(len, found)), len(set().union(*found)))
