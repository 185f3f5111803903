"""Stands in for llama.cpp's server. A token is a character, and the replies come from a file."""

import json
import os
import re
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

SETTINGS = json.loads(sys.stdin.readline())
MODEL, CACHE = Path(SETTINGS["model"]), Path(SETTINGS["cache"])
REPLIES = MODEL.with_suffix(".replies")
SPECIAL = "\x01"  # what the template's <|turn|> becomes, where special tokens are parsed
held = ""


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send({"default_generation_settings": {"n_ctx": 2 * SETTINGS["window"]}})

    def do_POST(self):
        global held
        assert self.headers["authorization"] == f"Bearer {SETTINGS['key']}"
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        if self.path == "/tokenize":
            text = body["content"]
            text = text.replace("<|turn|>", SPECIAL) if body["parse_special"] else text
            self.send({"tokens": list(map(ord, text))})
        elif self.path == "/apply-template":
            turns = "".join(f"<|turn|>{m['role']}\n{m['content']}" for m in body["messages"])
            self.send({"prompt": f"Today Date: {time.time()}\n{turns}<|turn|>assistant\n"})
        elif self.path.endswith("save"):
            self.send((CACHE / body["filename"]).write_bytes(held.encode()))
        elif self.path.endswith("restore"):
            held = (CACHE / body["filename"]).read_bytes().decode()
            self.send({})
        else:
            self.complete(body | {"prompt": "".join(map(chr, body["prompt"]))})

    def complete(self, body):
        global held
        with MODEL.with_suffix(".log").open("a") as log:
            log.write(json.dumps(body) + "\n")
        reply, *rest = json.loads((REPLIES if REPLIES.exists() else MODEL).read_text())
        if '"Kind: "' in body.get("grammar", "") and not reply.startswith("Kind: "):
            reply, rest = "Kind: change", [reply, *rest]  # Most scripts leave this reply out.
        REPLIES.write_text(json.dumps(rest))
        if reply == "CRASH":
            os._exit(1)
        read = len(body["prompt"]) - len(os.path.commonprefix([held, body["prompt"]]))
        held = body["prompt"] + reply
        timings = {"prompt_n": read, "predicted_n": len(reply)}
        self.send_response(200)
        self.send_header("content-type", "text/event-stream")
        self.end_headers()
        while reply == "ENDLESS":
            self.event(content=f"{time.time()} ", timings=timings)
            time.sleep(0.01)
        for piece in re.findall(r"(?s).{1,4}", reply.removesuffix("</tool_call>")):
            self.event(content=piece, timings=timings)
        self.event(content="", timings=timings, stop=True, stop_type="eos")

    def event(self, **fields):
        self.wfile.write(f"data: {json.dumps(fields)}\n\n".encode())

    def send(self, value):
        self.send_response(200)
        self.end_headers()
        self.wfile.write(json.dumps(value).encode())

    def log_message(self, *args):
        pass


if not MODEL.read_text().startswith("["):
    sys.exit("llama_model_load_from_file_impl: failed to load model")
server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
threading.Thread(target=server.serve_forever, daemon=True).start()
print(f"http://127.0.0.1:{server.server_port}", flush=True)
sys.stdin.read()
