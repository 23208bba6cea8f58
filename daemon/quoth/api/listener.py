"""Opens the daemon's port."""

import ipaddress
import os
import socket

from quoth.errors import QuothError


def open_listener(host: str, port: int, any_port_will_do: bool) -> socket.socket:
    try:
        address = ipaddress.ip_address("127.0.0.1" if host == "localhost" else host)
    except ValueError:
        raise QuothError("bad_setting", f"The host '{host}' is not an IP address; use 127.0.0.1 or ::1.") from None
    if not address.is_loopback:
        raise QuothError(
            "bad_setting",
            f"The host {host} would carry speech over the network unencrypted; keep 127.0.0.1 and use an SSH tunnel.",
        )
    family = socket.AF_INET6 if address.version == 6 else socket.AF_INET
    try:
        listener = socket.create_server((str(address), port), family=family)
    except OSError as error:
        if any_port_will_do:
            return open_listener(host, 0, False)
        cause = os.strerror(error.errno or 0).lower()
        raise QuothError("port_taken", f"Cannot listen on {host} port {port} ({cause}); choose another.") from None
    # Inherited by each connection. Without it a small event can wait 40 ms for the one before.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def url_host(listener: socket.socket) -> str:
    host: str = listener.getsockname()[0]
    return f"[{host}]" if listener.family == socket.AF_INET6 else host
