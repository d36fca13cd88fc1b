"""cause: interpreter-lock. Two threads compute in Python, so they take turns. The fix uses processes. The healthy form
has two threads too, whose work is in a library that releases the lock."""
import hashlib
import sys
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor


def simulate(state: int) -> int:
    for _ in range(6000000):
        state = (state * 1103515245 + 12345) % 2147483648
    return state


def derive(seed: int) -> int:
    return hashlib.pbkdf2_hmac("sha256", bytes(seed), b"salt", 2500000)[0]


def main(form: str = "slow") -> None:
    job = {"slow": simulate, "fixed": simulate, "healthy": derive}[form]
    with ProcessPoolExecutor(2) if form == "fixed" else ThreadPoolExecutor(2) as pool:
        print(sum(pool.map(job, [1, 2])))  # HERE


if __name__ == "__main__":
    main(*sys.argv[1:])
