# cause: nagle. A response's head and body are sent apart on a kept connection; fixed, in one write.
# After https://github.com/http-rs/async-h1/issues/199
import http.client
import json
import socket
import sys
import threading

FIXED = sys.argv[1:] == ["fixed"]


def respond(connection, document):
    body = json.dumps(document).encode()
    head = f"HTTP/1.1 200 OK\r\nContent-Type: application/json\r\nContent-Length: {len(body)}\r\n\r\n".encode()
    if FIXED:
        connection.sendall(head + body)
    else:
        connection.sendall(head)  # HERE
        connection.sendall(body)  # HERE


def serve(listener):
    connection, _ = listener.accept()
    with connection, connection.makefile("rb") as stream:
        while request := stream.readline():
            while stream.readline().strip():
                pass
            sensor = int(request.split()[1].rpartition(b"/")[2])
            respond(connection, {"sensor": sensor, "celsius": 15 + sensor * 7 % 11})


def read_sensor(client, sensor):
    client.request("GET", f"/sensors/{sensor}")
    return json.loads(client.getresponse().read())["celsius"]  # HERE


with socket.create_server(("127.0.0.1", 0)) as listener:
    threading.Thread(target=serve, args=(listener,)).start()
    client = http.client.HTTPConnection(*listener.getsockname())
    readings = [read_sensor(client, sensor) for sensor in range(34)]
    client.close()
print(min(readings), max(readings), sum(readings))
