"""Opens the daemon's ports."""

import ipaddress
import os
import socket
import ssl
from contextlib import ExitStack

from quoth.errors import QuothError
from quoth.settings import Settings


def open_listeners(settings: Settings, held: ExitStack) -> tuple[socket.socket, socket.socket | None]:
    """The plain one on loopback, and the one for TLS if there is a certificate.

    That one then has the host and port of the settings. This machine's own clients keep a plain one
    on a free port, since the certificate is for another name.
    """
    try:
        address = ipaddress.ip_address("127.0.0.1" if settings.host == "localhost" else settings.host)
    except ValueError:
        problem = f"The host '{settings.host}' is not an IP address; use 127.0.0.1 or ::1."
        raise QuothError("bad_setting", problem) from None
    if settings.tls_certificate:
        try:
            tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
            tls.load_cert_chain(settings.tls_certificate, settings.tls_key, password=lambda: b"")
        except ssl.SSLError:
            problem = "tls_certificate and tls_key must be a PEM certificate and its key, with no passphrase."
            raise QuothError("bad_setting", problem) from None
        secure = held.enter_context(_listen(str(address), settings.port, False))
        return held.enter_context(_listen("127.0.0.1", 0, False)), secure
    if not address.is_loopback:
        problem = f"The host {address} would carry speech unencrypted; set tls_certificate and tls_key for TLS."
        raise QuothError("bad_setting", problem)
    return held.enter_context(_listen(str(address), settings.port, "port" not in settings.model_fields_set)), None


def _listen(host: str, port: int, any_port_will_do: bool) -> socket.socket:
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        if any_port_will_do:
            return _listen(host, 0, False)
        cause = os.strerror(error.errno or 0).lower()
        raise QuothError("port_taken", f"Cannot listen on {host} port {port} ({cause}); choose another.") from None
    # Inherited by each connection. Without it a small event can wait 40 ms for the one before.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def url_host(address: str) -> str:
    return f"[{address}]" if ":" in address else address


def url_of(listener: socket.socket, scheme: str) -> str:
    address, port, *_ = listener.getsockname()
    return f"{scheme}://{url_host(address)}:{port}"
