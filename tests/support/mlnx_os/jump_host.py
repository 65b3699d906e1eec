"""An SSH server on loopback that takes any key, and forwards to one port there."""

import select
import socket
import threading
from contextlib import suppress

import paramiko


class JumpHost(paramiko.ServerInterface):
    def __init__(self, target_port):
        self.forwarded, self._target, self._key = [], ("127.0.0.1", target_port), paramiko.ECDSAKey.generate()
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.port = self._listener.getsockname()[1]
        self.known_hosts_line = f"[127.0.0.1]:{self.port} {self._key.get_name()} {self._key.get_base64()}\n"

    def __enter__(self):
        threading.Thread(target=self._accept, daemon=True).start()
        return self

    def __exit__(self, *exception):
        self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()

    def get_allowed_auths(self, username):
        return "publickey"

    def check_auth_publickey(self, username, key):
        return paramiko.AUTH_SUCCESSFUL

    def check_channel_direct_tcpip_request(self, chanid, origin, destination):
        self.forwarded.append(destination)
        return paramiko.OPEN_SUCCEEDED

    def _accept(self):
        with suppress(OSError):
            while True:
                threading.Thread(target=self._forward, args=[self._listener.accept()[0]], daemon=True).start()

    def _forward(self, client):
        with suppress(EOFError, OSError, paramiko.SSHException), paramiko.Transport(client) as transport:
            transport.add_server_key(self._key)
            transport.start_server(server=self)
            if near := transport.accept(60):
                with socket.create_connection(self._target) as far:
                    while data := (source := select.select([near, far], [], [])[0][0]).recv(65536):
                        (far if source is near else near).sendall(data)
