"""The model behind HTTPS on loopback, with UFM's files and sync script, a request log and faults on demand."""

import base64
import json
import shlex
import ssl
import subprocess
import threading
from collections import namedtuple
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from support.ufm.certificates import write_certificates
from support.ufm.model import Model

Request = namedtuple("Request", "method path body")


@dataclass
class Fault:
    """Takes the place of one reply. Without a status, none comes until the client gives up."""

    status: int = None
    text: str = ""
    headers: dict = field(default_factory=dict)
    takes_effect: bool = False


class Ufm:
    """Given a lab's manager, every change reaches that OpenSM as it would reach UFM's own."""

    username, password, token = "operator", "correct horse", "5Zq1tokenT0"

    def __init__(self, folder, manager=None, **behaviour):
        self.folder, self.model = folder, Model(**behaviour)
        self.user_ext = folder / "conf" / "partitions.conf.user_ext"
        self.generated = folder / "conf" / "opensm" / "partitions.conf"
        self.script = folder / "sync_partitions_conf.sh"
        self.requests = []
        self.history = []  # The model's access after each write.
        self.before_reply = lambda request: None  # It may change the model, and may return a Fault.
        self._lock = threading.Lock()
        self._write_files(manager)
        self.regenerate()

        write_certificates(folder)
        context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH, cafile=folder / "ca.pem")
        context.load_cert_chain(folder / "server.pem", folder / "server.key")
        context.verify_mode = ssl.CERT_OPTIONAL
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self._server.socket = context.wrap_socket(self._server.socket, server_side=True)
        self._server.ufm = self
        self.url = f"https://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()

    @property
    def login(self):
        """The modules' options for the API."""
        return {"url": self.url, "token": self.token, "ca_path": str(self.folder / "ca.pem")}

    @property
    def files(self):
        """The modules' options for the file route."""
        paths = {"user_ext_file": str(self.user_ext), "generated_file": str(self.generated)}
        return {"method": "file", "sync_command": [str(self.script)], **paths}

    @property
    def writes(self):
        return [request for request in self.requests if request.method != "GET"]

    def fail_write(self, number, fault):
        """The fault meets that write, counted from now and from 1."""
        count = len(self.writes) + number
        self.before_reply = lambda request: fault if request.method != "GET" and len(self.writes) == count else None

    def regenerate(self):
        (self.folder / "own.conf").write_text(self.model.rules())
        subprocess.run([self.script], check=True)

    def stop(self):
        self._server.shutdown()
        self._server.server_close()

    def reply_to(self, method, path, body, authorization, has_certificate):
        base, target = path[1:].split("/", 1)
        password = "Basic " + base64.b64encode(f"{self.username}:{self.password}".encode()).decode()
        logins = {
            "ufmRest": authorization == password or (has_certificate and not authorization),
            "ufmRestV3": authorization == f"Basic {self.token}",
        }
        with self._lock:
            self.requests.append(Request(method, f"/{target}", body))
            if not logins.get(base):
                return Fault(401, "Unauthorized")
            fault = self.before_reply(self.requests[-1])
            if fault and not fault.takes_effect:
                return fault
            status, reply = self.model.answer(method, f"/{target}", body)
            if method != "GET":
                self.history.append(self.model.access())
                self.regenerate()
            return fault or Fault(status, "" if reply is None else json.dumps(reply))

    def _write_files(self, manager):
        self.generated.parent.mkdir(parents=True)
        self.user_ext.touch()
        lines = [
            "#!/bin/sh -e",
            f"cd {shlex.quote(str(self.folder))}",
            "cat own.conf conf/partitions.conf.user_ext > merged.$$",
            "mv merged.$$ conf/opensm/partitions.conf",
        ]
        if manager:
            manager.wait_for_signals()
            manager.partitions.unlink(missing_ok=True)
            manager.partitions.symlink_to(self.generated)
            lines.append(f"kill -HUP {manager.pid}")
        self.script.write_text("\n".join(lines) + "\n")
        self.script.chmod(0o755)


class Handler(BaseHTTPRequestHandler):
    disable_nagle_algorithm = True

    def respond(self):
        body = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "null")
        login = self.headers.get("Authorization"), bool(self.connection.getpeercert())
        reply = self.server.ufm.reply_to(self.command, self.path, body, *login)
        if reply.status is None:
            with suppress(OSError):
                self.rfile.read()
            return
        self.send_response(reply.status)
        for name, value in {"Content-Length": len(reply.text.encode()), **reply.headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(reply.text.encode())

    do_GET = do_POST = do_PUT = do_DELETE = respond  # noqa: N815

    def log_message(self, *arguments):
        """Tests read `Ufm.requests` instead."""
