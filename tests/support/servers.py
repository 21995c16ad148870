"""Loopback servers: a scripted stand-in for paid model APIs, and a file server."""

import contextlib
import json
import threading
import time
import uuid
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

INPUT_TOKENS, OUTPUT_TOKENS = 100, 10


class Loopback(ThreadingHTTPServer):
    request_queue_size = 256

    def __init__(self, handler):
        super().__init__(("127.0.0.1", 0), handler)
        self.root = f"http://127.0.0.1:{self.server_port}"

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_):
        pass

    def handle(self):
        with contextlib.suppress(ConnectionError):  # tests kill their clients
            super().handle()

    def send(self, status, body, headers=(), length=None):
        self.send_response(status)
        for name, value in {"Content-Type": "application/json", **dict(headers)}.items():
            self.send_header(name, value)
        self.send_header("Content-Length", str(length or len(body)))
        self.end_headers()
        self.wfile.write(body)


@dataclass
class Reply:
    text: str | None = None
    finish: str = "stop"
    usage: bool = True
    refusal: str | None = None


class Call:
    """A reply that calls one tool."""

    def __init__(self, tool, /, **arguments):
        self.function = {"name": tool, "arguments": json.dumps(arguments)}


@dataclass
class Http:
    status: int
    message: str = "scripted failure"
    code: str | None = None
    headers: dict = field(default_factory=dict)
    raw: bytes | None = None


DROP = object()


@dataclass
class Request:
    body: dict
    headers: dict
    time: float
    try_number: int = 0  # how often this prompt was sent to this model before

    @property
    def model(self):
        return self.body.get("model")

    @property
    def prompt(self):
        return text_of(self.body["messages"][-1]) if "messages" in self.body else json.dumps(self.body)

    @property
    def conversation(self):
        return "\n".join(map(text_of, self.body["messages"]))

    @property
    def results(self):
        """What the tools have returned so far."""
        return [text_of(message) for message in self.body["messages"] if message["role"] == "tool"]

    @property
    def tools(self):
        return {tool.get("function", tool).get("name", tool["type"]): tool for tool in self.body.get("tools", ())}


def text_of(message):
    content = message.get("content") or ""
    return content if isinstance(content, str) else "".join(part.get("text", "") for part in content)


class ModelServer(Loopback):
    """`script(request)` gives a text, a `Reply`, an `Http` error or `DROP`. Replies are OpenAI chat completions."""

    def __init__(self):
        super().__init__(ModelHandler)
        self.url = f"{self.root}/v1"
        self.script = lambda request: "[ANSWER_START]True[ANSWER_END]"
        self.requests = []
        self.in_flight = self.most_in_flight = 0
        self.lock = threading.Lock()
        self.tries = {}

    def hits(self, model):
        return sum(request.model == model for request in self.requests)


class ModelHandler(Handler):
    def do_POST(self):
        server = self.server
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        request = Request(body, {name.lower(): value for name, value in self.headers.items()}, time.monotonic())
        with server.lock:
            request.try_number = server.tries.get((request.model, request.prompt), 0)
            server.tries[request.model, request.prompt] = request.try_number + 1
            server.requests.append(request)
            server.in_flight += 1
            server.most_in_flight = max(server.most_in_flight, server.in_flight)
        try:
            reply = server.script(request)
        finally:
            with server.lock:
                server.in_flight -= 1
        if reply is DROP:
            self.close_connection = True
        elif isinstance(reply, Http):
            error = {"error": {"message": reply.message, "type": "scripted", "code": reply.code}}
            self.send(reply.status, reply.raw or json.dumps(error).encode(), reply.headers)
        else:
            self.send(200, json.dumps(completion(request.model, reply)).encode())


def completion(model, reply):
    call, reply = (reply, Reply(None, "tool_calls")) if isinstance(reply, Call) else (None, reply)
    reply = reply if isinstance(reply, Reply) else Reply(reply)
    choice = {"index": 0, "finish_reason": reply.finish, "message": {"role": "assistant", "content": reply.text}}
    choice["message"]["refusal"] = reply.refusal
    if call:
        choice["message"]["tool_calls"] = [{"id": uuid.uuid4().hex, "type": "function", "function": call.function}]
    total = INPUT_TOKENS + OUTPUT_TOKENS
    usage = {"prompt_tokens": INPUT_TOKENS, "completion_tokens": OUTPUT_TOKENS, "total_tokens": total}
    body = {"id": "scripted", "object": "chat.completion", "created": 0, "model": model, "choices": [choice]}
    return body | ({"usage": usage} if reply.usage else {})


class FileServer(Loopback):
    """Serves `files` by path. The next `cuts` replies break off half way."""

    def __init__(self, files, *, ranges=True):
        super().__init__(FileHandler)
        self.files, self.ranges, self.cuts = files, ranges, 0
        self.log = []


class FileHandler(Handler):
    def do_HEAD(self):
        content = self.server.files.get(self.path)
        self.send(404, b"") if content is None else self.send(200, b"", length=len(content))

    def do_GET(self):
        server = self.server
        if self.path not in server.files:
            return self.send(404, b"")
        start = int(self.headers.get("Range", "bytes=0-")[6:-1]) if server.ranges else 0
        server.log.append((self.path, start))
        body = server.files[self.path][start:]
        if server.cuts:
            server.cuts -= 1
            self.close_connection = True
            return self.send(206 if start else 200, body[: len(body) // 2], length=len(body))
        return self.send(206 if start else 200, body)
