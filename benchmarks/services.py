#!/usr/bin/env python3
"""What redis and PostgreSQL lose under their own benchmark clients while cpuwhy is attached. Run it as a plain user."""
import argparse
import contextlib
import json
import re
import signal
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

Service = tuple[int, Callable[[], float]]  # its process, and a client that gives its throughput


def figure(command: list[str], pattern: str) -> float:
    return float(re.findall(pattern, subprocess.check_output(command, text=True, stderr=subprocess.STDOUT))[-1])


@contextlib.contextmanager
def serving(command: list[str], probe: list[str]) -> Iterator[int]:
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as server:
        try:
            while subprocess.run(probe, capture_output=True).returncode:
                if server.poll() is not None:
                    raise SystemExit(f"{command[0]} did not start")
                time.sleep(0.1)
            yield server.pid
        finally:
            server.send_signal(signal.SIGINT)


@contextlib.contextmanager
def redis(folder: str) -> Iterator[Service]:
    socket = f"{folder}/redis"
    client = ["redis-benchmark", "-s", socket, "-q", "-t", "set", "-n", "400000"]
    with serving(["redis-server", "--port", "0", "--unixsocket", socket, "--save", ""],
                 ["redis-cli", "-s", socket, "ping"]) as pid:
        yield pid, lambda: figure(client, r"([\d.]+) requests per second")


@contextlib.contextmanager
def postgres(folder: str) -> Iterator[Service]:
    programs = max(Path("/usr/lib/postgresql").glob("*/bin"))
    subprocess.run([programs / "initdb", "--no-sync", "-D", f"{folder}/data"], capture_output=True, check=True)
    with serving([f"{programs}/postgres", "-D", f"{folder}/data", "-k", folder, "-h", ""],
                 ["pg_isready", "-h", folder]) as pid:
        subprocess.run(["pgbench", "-h", folder, "-i", "postgres"], capture_output=True, check=True)
        yield pid, lambda: figure(["pgbench", "-h", folder, "-S", "-c", "2", "-T", "2", "postgres"], r"tps = ([\d.]+)")


def watched(command: list[str], client: Callable[[], float]) -> float:
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as tool:
        time.sleep(0.3)
        throughput = client()
        tool.send_signal(signal.SIGINT)
    return throughput


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cpuwhy")
    parser.add_argument("--wrapper", help="a program that runs cpuwhy, such as one that refuses it perf events")
    parser.add_argument("--pairs", type=int, default=7)
    parser.add_argument("--top", action="store_true", help="attach with top")
    args = parser.parse_args()
    for service in (redis, postgres):
        with tempfile.TemporaryDirectory() as folder, service(folder) as (pid, client):
            saved = Path(folder, "run.json")
            how = ["top", "-d", "1s"] if args.top else ["--duration", "1m"]
            command = [*filter(None, [args.wrapper]), args.cpuwhy, *how, "-p", str(pid), "--save", str(saved)]
            ratios = [watched(command, client) / client() for _ in range(args.pairs)]
            run = json.loads(saved.read_text())
            profile = run["profile"]
            placed_s = sum(path["seconds"] - path["waiting_s"] for path in run["hot_paths"] if path["where"])
            print(f"{service.__name__}, by {profile['method']}: {statistics.median(ratios):.3f} of its throughput "
                  f"({min(ratios):.2f} to {max(ratios):.2f}); "
                  f"{placed_s / (profile['own_s'] + profile['kernel_s']):.0%} of its CPU time in the listed paths",
                  flush=True)


main()
