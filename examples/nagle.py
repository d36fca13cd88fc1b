"""cause: nagle. A client writes each request's header and body apart, so the body waits for the header's delayed
acknowledgement. The fix writes them together. The healthy form does too, and waits for a server that takes 25 ms."""
import socket
import sys
import threading
import time

REQUESTS = 25
HEADER, BODY = b"PUT 12\n", b"hello, world"


def serve(listener: socket.socket, thinking_s: float) -> None:
    connection, _ = listener.accept()
    while connection.recv(len(HEADER + BODY), socket.MSG_WAITALL):
        time.sleep(thinking_s)
        connection.sendall(b"ok")


def put(connection: socket.socket, pieces: list[bytes]) -> int:
    for piece in pieces:
        connection.sendall(piece)  # HERE
    return len(connection.recv(2))  # HERE


def main(form: str = "slow") -> None:
    pieces, thinking_s = {"slow": ([HEADER, BODY], 0.0), "fixed": ([HEADER + BODY], 0.0),
                          "healthy": ([HEADER + BODY], 0.025)}[form]
    listener = socket.create_server(("127.0.0.1", 0))
    threading.Thread(target=serve, args=(listener, thinking_s)).start()
    with socket.create_connection(listener.getsockname()) as connection:
        print(sum(put(connection, pieces) for _ in range(REQUESTS)))


main(*sys.argv[1:])
