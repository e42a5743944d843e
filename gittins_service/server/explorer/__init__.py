"""The explorer: one page, which asks the public API for everything that it shows."""

from pathlib import Path

from fastapi import FastAPI, Request, Response
from fastapi.responses import HTMLResponse
from starlette.staticfiles import StaticFiles
from starlette.types import Scope

_FOLDER = Path(__file__).parent
# The files' names carry no version, so a browser must check them after every upgrade.
_HEADERS = {"Cache-Control": "no-cache", "X-Content-Type-Options": "nosniff"}
_CONTENT_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
)


class _Assets(StaticFiles):
    async def get_response(self, path: str, scope: Scope) -> Response:
        response = await super().get_response(path, scope)
        response.headers.update(_HEADERS)
        return response


def add_explorer(app: FastAPI) -> None:
    markup = (_FOLDER / "index.html").read_bytes()

    async def page(request: Request) -> Response:
        return HTMLResponse(markup, headers=_HEADERS | {"Content-Security-Policy": _CONTENT_POLICY})

    app.add_route("/", page, include_in_schema=False)
    app.mount("/explorer", _Assets(directory=_FOLDER / "assets"))
