"""An OpenAI-compatible server that replays one recorded debate.

Its rounds' answers are (15, 15, 68), (68, 68, 68) and two of three for 68, which is right.
"""

import collections
import gzip
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

ROUNDS = json.loads(gzip.decompress((Path(__file__).parents[1] / "data/completions.json.gz").read_bytes()))


def completion(text):
    return {"choices": [{"index": 0, "finish_reason": "stop", "message": {"role": "assistant", "content": text}}]}


class ModelServer(ThreadingHTTPServer):
    """`intercept(request)` may return a status, a body and headers in place of the recording."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.requests = []
        self.targets = set()
        self.keys = set()
        self.paths = {"/v1/chat/completions"}
        self.intercept = lambda request: None
        self._served = collections.Counter()
        self._lock = threading.Lock()

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *error):
        self.shutdown()
        self.server_close()

    def reply(self, request):
        self.requests.append(request)
        if intercepted := self.intercept(request):
            return intercepted
        if "Which two replies are best" in str(request["messages"][-1]["content"]):
            return 200, completion("Reply 1 slips. The best are [2, 3]."), {}
        round = min(sum(message["role"] == "assistant" for message in request["messages"]), len(ROUNDS) - 1)
        with self._lock:
            self._served[round] += 1
            recorded = ROUNDS[round][(self._served[round] - 1) % 3]
        if not request.get("logprobs"):
            recorded = recorded | {"choices": [recorded["choices"][0] | {"logprobs": None}]}
        return 200, recorded | {"usage": {"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2}}, {}


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.targets.add(self.path)
        self.server.keys.add(self.headers["Authorization"])
        known = self.path.partition("?")[0] in self.server.paths
        status, body, headers = self.server.reply(request) if known else (404, {"error": "Not Found"}, {})
        content = json.dumps(body).encode()
        self.send_response(status)
        for name, value in {"Content-Type": "application/json", "Content-Length": len(content), **headers}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *arguments):
        pass
