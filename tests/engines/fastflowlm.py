"""A mock of `flm serve --asr 1`, after server.cpp and rest_handler.cpp of v0.9.45 and of later releases."""

import json
import threading
import time
from email import message_from_bytes
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class FastFlowLM(ThreadingHTTPServer):
    """`replies` are given in turn, and the last for good: a text, an exception to throw, or seconds to hang."""

    def __init__(self, version):
        super().__init__(("127.0.0.1", 0), Handler)
        self.version, self.url = version, f"http://127.0.0.1:{self.server_port}"
        self.asr, self.language, self.replies, self.forms = True, "english", [" Hello there."], []
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def transcribe(self, form):
        self.forms.append(form)
        reply = self.replies.pop(0) if len(self.replies) > 1 else self.replies[0]
        if isinstance(reply, float):
            time.sleep(reply)
            reply = ""
        if isinstance(reply, Exception):
            code = 400 if isinstance(reply, ValueError) else 500
            return {"error": {"message": str(reply), "type": "server_error", "code": code}}
        if not self.asr:
            return None
        if self.version.startswith("0.") or form.get("response_format", "json") == "json":
            return {"model": form["model"], "text": reply}
        placeholders = dict.fromkeys(("temperature", "avg_logprob", "compression_ratio", "no_speech_prob"), 0.0)
        segment = {"id": 0, "seek": 0, "start": 0.0, "end": 1.0, "text": reply, "tokens": [], **placeholders}
        return {"task": "transcribe", "language": self.language, "duration": 1.0, "text": reply, "segments": [segment]}


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.answer(
            {
                "/api/version": {"version": self.server.version},
                "/api/npu/status": {"npu_available": True, "active_requests": 0, "message": "NPU is available"},
                "/v1/models": {"object": "list", "data": [{"id": "llama3.2:1b", "owned_by": "FastFlowLM"}]},
            }[self.path]
        )

    def do_POST(self):
        assert self.path == "/v1/audio/transcriptions"
        head = f"Content-Type: {self.headers['Content-Type']}\r\n\r\n".encode()
        parts = message_from_bytes(head + self.rfile.read(int(self.headers["Content-Length"]))).get_payload()
        form = {part.get_param("name", header="content-disposition"): part.get_payload(decode=True) for part in parts}
        self.answer(self.server.transcribe({k: v if k == "file" else v.decode() for k, v in form.items()}))

    def answer(self, body):
        """Only a 400 sets the status; every other error goes out as 200."""
        self.send_response(400 if body and body.get("error", {}).get("code") == 400 else 200)
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def log_message(self, *_):
        pass
