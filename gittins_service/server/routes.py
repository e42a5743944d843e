"""The routes."""

import reprlib
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial
from typing import Annotated

from fastapi import FastAPI, HTTPException, Path, Request, Response
from fastapi.responses import FileResponse, PlainTextResponse
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4

from ..core.models import Model
from ..core.results import Allocation, Answer, Choice, Comparison, TableInfo, TableList
from ..engine import Engine
from ..interface.requests import AllocateRequest, ChooseRequest, CompareRequest
from .api import examples, handlers, openapi, uploads
from .api.handlers import IndexRequest
from .runtime.admission import Claim, Slots
from .runtime.dispatch import LOOKUP_PATH, Dispatcher
from .runtime.metrics import Metrics
from .runtime.resources import hold

Route = Callable[[Request], Awaitable[Response]]
TableName = Annotated[
    str, Path(description="As the list gives it.", examples=[examples.TABLE_NAME])
]

_TABLE_TYPE = "application/x-hdf5"
_ASK_AGAIN = {"cache-control": "no-cache"}


def add_policy_routes(app: FastAPI, dispatcher: Dispatcher) -> None:
    @app.get(
        LOOKUP_PATH,
        tags=["indices"],
        response_model=Answer,
        responses=openapi.errors(401, 404, 422, 503),
        openapi_extra=openapi.index_parameters(),
    )
    async def index(request: Request) -> Response:
        """One arm's index under a policy."""
        handler = partial(handlers.index_one, request.path_params["policy"])
        return await dispatcher.answer(request, handler)

    def post(path: str, body: type[Model], reply: type | None) -> Callable[[Route], Route]:
        return app.post(
            path,
            tags=["indices" if body is IndexRequest else "decisions"],
            response_model=reply,
            responses=openapi.errors(401, 408, 413, 422, 503)
            | ({} if reply else openapi.batch_reply()),
            openapi_extra=openapi.json_body(body),
        )

    @post("/v1/index", IndexRequest, None)
    async def index_batch(request: Request) -> Response:
        """The indices of many states under one policy."""
        handler = handlers.for_batch(request.headers.get("content-type", ""))
        return await dispatcher.answer(request, handler)

    @post("/v1/choose", ChooseRequest, Choice)
    async def choose(request: Request) -> Response:
        """The arm to pull next, given every arm's counts."""
        return await dispatcher.answer(request, handlers.choose)

    @post("/v1/allocate", AllocateRequest, Allocation)
    async def allocate(request: Request) -> Response:
        """Each arm's share of the next batch, given every arm's counts."""
        return await dispatcher.answer(request, handlers.allocate, slow=True)

    @post("/v1/compare", CompareRequest, Comparison)
    async def compare(request: Request) -> Response:
        """Each arm's lift and difference against a control, with intervals for any look."""
        return await dispatcher.answer(request, handlers.compare, slow=True)


def add_counts_route(app: FastAPI, dispatcher: Dispatcher, max_bytes: int) -> None:
    @app.post(
        "/v1/counts",
        tags=["decisions"],
        response_model=uploads.Counts,
        responses=openapi.errors(401, 408, 413, 422, 503),
        openapi_extra=openapi.file_body(uploads.QUERY),
    )
    async def read_counts(request: Request) -> Response:
        """The arms in a CSV export or a workbook, ready for `allocate` and `compare`."""
        options = uploads.parse_query(request.scope["query_string"])
        handler = partial(uploads.read, max_bytes=max_bytes, **options)
        return await dispatcher.answer(request, handler, slow=True)


def add_table_routes(app: FastAPI, engine: Engine, most_downloads: int) -> None:
    downloads = Slots(most_downloads, "downloads")
    get = partial(app.get, tags=["tables"])

    @get("/v1/tables", responses=openapi.errors(401))
    async def list_tables(response: Response) -> TableList:
        """The exact tables in use, in the order in which they are tried."""
        response.headers.update(_ASK_AGAIN)
        return TableList(tables=engine.tables())

    @get("/v1/tables/{name}", responses=openapi.errors(401, 404, 422))
    async def table(name: TableName, response: Response) -> TableInfo:
        """One table's metadata."""
        response.headers.update(_ASK_AGAIN)
        for info in engine.tables():
            if info.name == name:
                return info
        raise _no_table(name)

    @get(
        "/v1/tables/{name}/file",
        response_class=FileResponse,
        responses=openapi.errors(401, 404, 422, 503) | openapi.file_replies(_TABLE_TYPE),
    )
    async def table_file(name: TableName, request: Request) -> Response:
        """One table's HDF5 file. Range resumes a download, and If-None-Match saves one."""
        if path := engine.table_path(name):  # never a path made from the request
            with suppress(OSError):  # removed since the last look at the folder
                file = FileResponse(path, 200, _ASK_AGAIN, _TABLE_TYPE, stat_result=path.stat())
                if _has_already(request, file.headers["etag"]):
                    return Response(None, 304, _ASK_AGAIN | {"etag": file.headers["etag"]})
                hold(request, Claim(downloads)).raise_to(1)
                return file
        raise _no_table(name)


def add_operating_routes(app: FastAPI, engine: Engine, counts: Metrics) -> None:
    get = partial(app.get, tags=["operation"])

    @get("/healthz", openapi_extra={"security": []})
    async def health(response: Response) -> openapi.Health:
        """Answers once the tables are open and the kernels are compiled."""
        response.headers.update(_ASK_AGAIN)
        return openapi.Health(status="ok", tables=len(engine.tables()))

    @get("/metrics", response_class=PlainTextResponse, responses=openapi.errors(401))
    def metrics() -> Response:
        """Prometheus metrics, over all the workers."""
        report = counts.report(len(engine.tables()))
        return Response(report, 200, _ASK_AGAIN, CONTENT_TYPE_PLAIN_0_0_4)


def _has_already(request: Request, etag: str) -> bool:
    tags = ",".join(request.headers.getlist("if-none-match")).split(",")
    return any(tag.strip().removeprefix("W/") in (etag, "*") for tag in tags)


def _no_table(name: str) -> HTTPException:
    return HTTPException(404, f"name: no table is called {reprlib.repr(name)}")
