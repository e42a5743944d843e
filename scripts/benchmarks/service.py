"""Lookups over HTTP and on the command line."""

import socket
import subprocess
import sys
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from pathlib import Path

import httpx2
from scipy.special import betaincinv

from gittins_service import Client

from .lookups import GITTINS, HORIZON, play_game
from .servers import GITTINS_COMMAND, gittins_server, running
from .timing import compare, in_turn, report, table_states

_CONNECTIONS = 16


def lookup_paths(count: int) -> list[str]:
    return [
        f"/v1/index/gittins?horizon={HORIZON}&t={t}&successes={successes}&failures={failures}"
        for t, successes, failures in zip(*table_states(HORIZON, count), strict=True)
    ]


def _send_all(port: int, paths: list[str]) -> None:
    """With a request waiting on every connection, so that the server is never idle."""
    requests = [f"GET {path} HTTP/1.1\r\nHost: localhost\r\n\r\n".encode() for path in paths]
    with ExitStack() as stack:
        address = ("127.0.0.1", port)
        links = [
            stack.enter_context(socket.create_connection(address)) for _ in range(_CONNECTIONS)
        ]

        def receive(link: socket.socket) -> None:
            reply = link.recv(4096)
            if not reply.startswith(b"HTTP/1.1 200"):
                sys.exit(f"unexpected reply: {reply!r}")
            while not reply.endswith(b"}"):
                reply = link.recv(4096)

        for number, request in enumerate(requests):
            if number >= _CONNECTIONS:
                receive(links[number % _CONNECTIONS])
            links[number % _CONNECTIONS].sendall(request)
        for link in links:
            receive(link)


def http(tables: Path) -> None:
    paths = lookup_paths(5000)
    plain_app = "-m", "uvicorn", "benchmarks.baselines:plain_app", "--no-access-log"
    with running(*plain_app) as plain, gittins_server(tables) as server:
        ours, theirs = (partial(_send_all, each.port, paths) for each in (server, plain))
        label = "`GET /v1/index/gittins`, one worker"
        compare(label, ours, "constant FastAPI route", theirs, len(paths))
        with httpx2.Client(base_url=plain.url) as caller, Client(server.url) as client:
            _through_the_client(client, partial(caller.get, paths[0]))


def _through_the_client(client: Client, plain_call: Callable[[], object]) -> None:
    name = "httpx2 to that route"
    compare("`Client`, one state", partial(client.index, GITTINS, 10, 3, 2), name, plain_call)
    game, call = in_turn([partial(play_game, client), plain_call])
    report("`Bandit` on `Client`, a round", game / HORIZON, name, call)
    for count in (1000, 100_000):
        t, successes, failures = table_states(HORIZON, count)
        ours = partial(client.index, GITTINS, t, successes, failures)
        local = partial(betaincinv, successes + 1.0, failures + 1.0, 0.99)
        compare(f"`Client`, each of {count:,}", ours, "`betaincinv` in process", local, count)


def _python(*arguments: str) -> Callable[[], object]:
    return partial(subprocess.run, [sys.executable, *arguments], capture_output=True, check=True)


def start_up(tables: Path) -> None:
    light = (
        "importing numpy, pydantic",
        _python("-c", "import numpy; from pydantic import BaseModel"),
    )
    compare("`gittins --help`", _python(*GITTINS_COMMAND, "--help"), *light)
    client = _python("-c", "from gittins_service import Bandit, Client, Gittins")
    compare("Importing the client", client, *light)

    heavy = "importing numba", _python("-c", "import numba")
    first = f"Engine({str(tables)!r}).index(Gittins(horizon={HORIZON}), 10, 3, 2)"
    program = f"from gittins_service import Engine, Gittins; {first}"
    compare("A first answer in a new process", _python("-c", program), *heavy)
    (counts := tables / "counts.csv").write_text("arm,successes,failures\nA,30,970\nB,41,959\n")
    state, folder = "--t=10 --successes=3 --failures=2", f"--tables={tables}"
    commands = {
        "`gittins index`, exact table": f"index gittins --horizon={HORIZON} {state}",
        "`gittins index`, universal table": f"index gittins --horizon=1000000 {state}",
        "`gittins index`, kl-ucb": f"index kl-ucb {state}",
        "`gittins allocate`, 2 arms": f"allocate {counts} --horizon=100000 --batch=5000",
        "`gittins simulate`, 5,000 runs": f"simulate --means=0.1,0.2 --horizon={HORIZON} "
        "--runs=5000 --policy=gittins",
    }
    for label, command in commands.items():
        compare(label, _python(*GITTINS_COMMAND, *command.split(), folder), *heavy)
