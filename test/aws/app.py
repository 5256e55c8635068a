"""Serves slow requests, and holds one job that ends ten seconds after admission has stopped."""
import math
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

busy_until = math.inf


class Handler(BaseHTTPRequestHandler):
    def answer(self, text):
        self.send_response(200)
        self.send_header("Content-Length", str(len(text)))
        self.end_headers()
        self.wfile.write(text.encode())

    def do_GET(self):
        if self.path == "/work":
            time.sleep(2)
        self.answer("1" if time.time() < busy_until else "0")

    def do_POST(self):
        global busy_until
        busy_until = min(busy_until, time.time() + 10)
        self.answer("draining")


ThreadingHTTPServer(("", 8080), Handler).serve_forever()
