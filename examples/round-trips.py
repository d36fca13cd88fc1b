"""cause: round-trips. A client asks a server for one price at a time. The fix asks for 500 in each request. The healthy
form waits on the same socket, but for a few replies that the server takes long to make."""
import os
import socket
import sys
import time


def serve(connection: socket.socket, thinking_s: float) -> None:
    for request in connection.makefile("rb"):
        time.sleep(thinking_s)
        connection.sendall(b"%d\n" % sum(int(item) % 97 for item in request.split()))


def total_price(connection: socket.socket, items: int, batch: int) -> int:
    replies = connection.makefile("rb")
    total = 0
    for first in range(0, items, batch):
        connection.sendall(b" ".join(b"%d" % item for item in range(first, first + batch)) + b"\n")
        total += int(replies.readline())  # HERE
    return total


def main(form: str = "slow") -> None:
    batch, thinking_s = {"slow": (1, 0.0002), "fixed": (500, 0.0002), "healthy": (300, 0.08)}[form]
    client, server = socket.socketpair()
    if os.fork() == 0:
        client.close()
        serve(server, thinking_s)
        return
    print(total_price(client, 3000, batch))
    client.shutdown(socket.SHUT_WR)
    os.wait()


main(*sys.argv[1:])
