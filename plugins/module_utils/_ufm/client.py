"""HTTPS requests to UFM, and what their failures mean to an operator."""

from __future__ import annotations

import json
import re
import socket
import ssl
from collections.abc import Mapping
from contextlib import suppress
from http import HTTPStatus
from http.client import HTTPException
from pathlib import Path
from typing import Any
from urllib.error import HTTPError

from ansible.module_utils import urls

from .._formats.opensm_conf import MASK
from .._model.errors import FabricError
from .replies import decode

LARGEST_REPLY = 64 << 20
_PORTS = range(1, 1 << 16)  # The resolver would wrap a larger number around, to another service's port.
_ADDRESS = re.compile(
    r"(?:https://)?(?P<host>(?:[\w.-]+|\[[0-9a-f:.]+\])(?::(?P<port>\d{1,5}))?)(?:/(?:ufmRest(?:V\d)?|ufm_web|ufm))?/*",
    re.ASCII | re.IGNORECASE,
)


class Client:
    def __init__(self, params: Mapping[str, Any]) -> None:
        self.url = _server_url(params["url"])
        self._timeout = params["timeout"]
        self._login = _login_method(params)
        for option in ("ca_path", "client_cert", "client_key"):
            if params[option] and not Path(params[option]).is_file():
                raise FabricError(f"{option}: {params[option]} is not a file on the host that runs this task.")

        headers = {"Accept": "application/json", "Content-Type": "application/json"}
        if self._login == "token":
            headers["Authorization"] = f"Basic {_clean_token(params['token'])}"
        elif self._login == "password":
            headers["Authorization"] = urls.basic_auth_header(params["username"], params["password"]).decode()
        self._secrets = list(
            filter(None, [headers.get("Authorization", "").removeprefix("Basic "), params["password"]])
        )
        self._base = self.url + ("/ufmRestV3" if self._login == "token" else "/ufmRest")
        self._session = urls.Request(
            headers=headers,
            timeout=self._timeout,
            validate_certs=params["validate_certs"],
            ca_path=params["ca_path"] or None,
            client_cert=params["client_cert"] or None,
            client_key=params["client_key"] or None,
            follow_redirects="none",
            use_netrc=False,
        )

    def get(self, path: str) -> Any:
        return decode(self.send("GET", path), f"GET {path}")

    def send(self, method: str, path: str, body: Mapping[str, Any] | None = None) -> bytes:
        request = f"{method} {path.partition('/guids/')[0]}"
        try:
            with self._session.open(method, self._base + path, None if body is None else json.dumps(body)) as response:
                reply: bytes = response.read(LARGEST_REPLY + 1)
        except HTTPError as error:
            raise FabricError(f"{request} got HTTP {error.code}. {self._refusal(error)}", status=error.code) from None
        except (OSError, HTTPException, ValueError, urls.ConnectionError) as error:  # ValueError: a bad host name.
            raise FabricError(f"{request} {self._breakdown(error)}") from None
        if len(reply) > LARGEST_REPLY:
            raise FabricError(f"the reply to {request} is larger than {LARGEST_REPLY >> 20} MiB, the limit.")
        return reply

    def _refusal(self, error: HTTPError) -> str:
        if error.code < HTTPStatus.BAD_REQUEST:
            target = self._quoted(error.headers.get("Location", ""))
            return (
                f"It redirects to {target}, and credentials never follow a redirect. Check url and the {self._login}."
            )
        if error.code == HTTPStatus.UNAUTHORIZED:
            return f"UFM does not accept the {self._login}. Check that it is right and has not expired."
        if error.code == HTTPStatus.FORBIDDEN:
            return "This user may not do that. Use one whose role in UFM can manage partitions."
        said = ""
        with suppress(OSError, HTTPException):
            said = error.read(1 << 16).decode(errors="replace")
        advice = "See UFM's log for the cause." if error.code >= HTTPStatus.INTERNAL_SERVER_ERROR else ""
        return f"UFM said {self._quoted(said) if said.strip() else 'nothing more'}. {advice}".strip()

    def _breakdown(self, error: Exception) -> str:
        cause = error.reason if isinstance(getattr(error, "reason", None), Exception) else error  # type: ignore[attr-defined]
        if isinstance(cause, socket.timeout):
            return f"got no answer in {self._timeout} s. If UFM is only slow, raise timeout."
        if isinstance(cause, ssl.SSLCertVerificationError):
            return (
                f"was not sent, because UFM's certificate is not trusted: {cause.verify_message.rstrip('.')}. "
                "Give its issuer's certificate as ca_path, and use a name in url that the certificate lists."
            )
        advice = "ca_path, client_cert and client_key" if isinstance(cause, ssl.SSLError) else "that UFM is running"
        return f"failed: {self._quoted(str(cause))}. Check url, and {advice}."

    def _quoted(self, text: str) -> str:
        """The text, short and quoted, with the credentials masked. A server may repeat them."""
        for secret in self._secrets:
            text = text.replace(secret, MASK)
        return repr(" ".join(text.split())[:300])


def _server_url(url: str | None) -> str:
    address = _ADDRESS.fullmatch((url or "").strip())
    if not address or int(address["port"] or 443) not in _PORTS:  # The message omits the value: it may hold a password.
        raise FabricError(
            "url must be UFM's address, as https://ufm.example.org or https://ufm.example.org:8443. Plain http would "
            "expose the credentials, which go in username and password, token or client_cert."
        )
    return f"https://{address['host']}"


def _login_method(params: Mapping[str, Any]) -> str:
    if params["client_key"] and not params["client_cert"]:
        raise FabricError("client_key needs client_cert.")
    if params["token"] and params["password"]:
        raise FabricError("token and password are two ways to log in. Keep one of them.")
    if params["token"]:
        return "token"
    if params["username"] and params["password"]:
        return "password"
    if params["client_cert"] and not params["password"]:
        return "client certificate"
    raise FabricError("UFM needs a login. Give username and password, or token, or client_cert.")


def _clean_token(token: str) -> str:
    if not re.fullmatch(r"[!-~]+", token.strip()):
        raise FabricError("token has blanks or unusual characters in it. Give UFM's access_token alone.")
    return token.strip()
