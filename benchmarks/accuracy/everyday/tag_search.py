# cause: round-trips. The members of each set are asked for and awaited alone; fixed, a hundred sets at a time.
# After https://github.com/D4-project/Plum-Island/pull/161
import multiprocessing
import sys


def serve(connection):
    sets = {f"port:{n}": [n * k % 5000 for k in range(1, 6)] for n in range(3000)}
    while keys := connection.recv():
        connection.send([sets[key] for key in keys])


def members(connection, keys):
    connection.send(keys)  # HERE
    return connection.recv()  # HERE


def search(connection, text, batch):
    keys = [f"port:{n}" for n in range(3000) if text in str(n)]
    hosts = set()
    for start in range(0, len(keys), batch):
        hosts.update(*members(connection, keys[start:start + batch]))  # HERE
    return hosts


if __name__ == "__main__":
    near, far = multiprocessing.Pipe()
    server = multiprocessing.Process(target=serve, args=(far,))
    server.start()
    batch = 100 if sys.argv[1:] == ["fixed"] else 1
    print(sum(len(search(near, str(query % 10), batch)) for query in range(25)))
    near.send([])
    server.join()
