"""Serves the browser client."""

from starlette.routing import BaseRoute


def routes() -> list[BaseRoute]:
    return []
