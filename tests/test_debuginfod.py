"""A debuginfod server, here a mock on the loopback address, is announced and never holds a report up."""
import http.server
import socket
import threading
import unittest

from perf_data import Event, Recording
from report_case import BASE, Case


class Server(http.server.ThreadingHTTPServer):
    def __init__(self, answer):
        self.asked = []
        self.closing = threading.Event()

        class Handler(http.server.BaseHTTPRequestHandler):
            def do_GET(handler):
                self.asked.append(handler.path)
                answer(handler)

            def log_message(handler, *_):
                pass
        super().__init__(("127.0.0.1", 0), Handler)


class Debuginfod(Case):
    def serve(self, answer):
        server = self.enterContext(Server(answer))
        threading.Thread(target=server.serve_forever).start()
        self.addCleanup(server.shutdown)
        self.addCleanup(server.closing.set)
        self.use(server.server_port)
        return server

    def use(self, port):
        self.environment.update(DEBUGINFOD_URLS=f"http://me:hunter2@127.0.0.1:{port}", no_proxy="*")
        self.environment.pop("DEBUGINFOD_TIMEOUT", None)

    def report_on_missing_files(self):
        recording = Recording(Event())
        for number in 1, 2, 3:
            recording.map(1, BASE + (number << 20), 1 << 20, f"/gone/{number}", bytes([number] * 20))
            recording.sample(BASE + (number << 20))
        done = self.cpuwhy("report", "-i", self.save(recording))
        self.assertEqual(done.returncode, 0, done.stderr)
        self.assertEqual(done.stderr.count("asking http://me:***@127.0.0.1"), 1)
        return done.stderr

    def test_a_file_that_it_lacks_is_no_failure(self):
        server = self.serve(lambda handler: handler.send_error(404))
        self.assertNotIn("going on without", self.report_on_missing_files())
        self.assertEqual(len(set(server.asked)), 3)

    def test_a_silent_server_is_asked_once(self):
        server = self.serve(lambda handler: handler.server.closing.wait())
        self.assertEqual(self.report_on_missing_files().count("going on without debuginfod: no answer in time"), 1)
        self.assertEqual(len(server.asked), 1)
        self.assertEqual(list(self.folder.rglob("executable")), [])

    def test_a_server_that_is_down(self):
        closed = self.enterContext(socket.socket())
        closed.bind(("127.0.0.1", 0))
        self.use(closed.getsockname()[1])
        self.assertEqual(self.report_on_missing_files().count("without debuginfod: Connection refused"), 1)


if __name__ == "__main__":
    unittest.main()
