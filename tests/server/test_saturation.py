"""A helper is held still, so that saturation does not depend on how fast the machine is."""

import json
import resource
import socket
import sys
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import contextmanager

import httpx2
import pytest

from gittins_service import Client, Gittins
from gittins_service.server.examples import BODIES, TABLE_NAME
from tests.support.processes import running_server, wait_until

LOOKUP = "/v1/index/gittins?horizon=500&t=10&successes=3&failures=2"
SOLVING = LOOKUP.replace("500", "9000") + "&tolerance=1e-9"
FILE = f"/v1/tables/{TABLE_NAME}/file"
BATCH = BODIES["index_batch"] | {"successes": [1] * 9000, "failures": 0}


@pytest.fixture(scope="module")
def small(tables):
    limits = {"HELPERS": "1", "QUEUE": "1", "DOWNLOADS": "1", "STALL_SECONDS": "2"}
    with running_server(tables, env={f"GITTINS_{k}": v for k, v in limits.items()}) as url:
        yield url


@contextmanager
def started(url, head):
    """A request that has sent these lines, and then neither sends nor reads."""
    with socket.create_connection(("127.0.0.1", httpx2.URL(url).port), timeout=30) as connection:
        connection.sendall(f"{head}\r\nhost: test\r\n\r\n".encode())
        yield connection


def test_lookups_go_on_and_the_excess_is_told_to_come_back(small):
    (helper,) = small.helpers()
    helper.suspend()
    with ThreadPoolExecutor() as pool, httpx2.Client(base_url=small, timeout=60) as http:
        try:
            slow = [
                pool.submit(http.post, "/v1/allocate", json=BODIES["allocate"]) for _ in range(3)
            ]
            refused = [
                next(as_completed(slow)).result(),
                http.post("/v1/index", json=BATCH),
                http.post("/v1/index", content=iter([json.dumps(BATCH).encode()])),
                http.get(SOLVING),
            ]
            assert [(r.status_code, r.headers["retry-after"]) for r in refused] == [(503, "1")] * 4
            assert http.get(LOOKUP).status_code == 200
            assert http.post("/v1/choose", json=BODIES["choose"]).status_code == 200
            with Client(small) as client:
                patient = pool.submit(client.allocate, Gittins(horizon=50), {"A": {}}, 5)
                wait_until(lambda: 'allocate",status="503"} 2' in http.get("/metrics").text)
                helper.resume()
                assert patient.result().weights == {"A": 1}
        finally:
            helper.resume()
        assert sorted(each.result().status_code for each in slow) == [200, 200, 503]


def test_a_download_that_is_not_read_gives_up_its_place(small):
    def status():
        return httpx2.get(small + FILE, headers={"range": "bytes=0-7"}).status_code

    with started(small, f"GET {FILE} HTTP/1.1") as download:
        assert download.recv(12) == b"HTTP/1.1 200"
        assert status() == 503
        wait_until(lambda: status() == 206)
        if sys.platform == "linux":
            (worker,), port = small.workers(), download.getsockname()[1]
            wait_until(lambda: all(port not in link.raddr for link in worker.net_connections()), 30)


def test_a_caller_that_leaves_the_queue_gives_up_its_place(small):
    def refusals():
        lines = httpx2.get(f"{small}/metrics").text.splitlines()
        return [line for line in lines if 'index/{policy}",status="503"' in line]

    def is_full():
        try:
            return httpx2.get(small + SOLVING, timeout=0.3).status_code == 503
        except httpx2.ReadTimeout:  # it was queued, and has now left
            return False

    (helper,) = small.helpers()
    helper.suspend()
    try:
        with started(small, f"GET {SOLVING} HTTP/1.1") as first:
            with started(small, f"GET {SOLVING} HTTP/1.1"):
                wait_until(is_full, 8)
                before = refusals()
            wait_until(lambda: refusals() != before, 5)
            assert not is_full()
            helper.resume()
            assert first.recv(12) == b"HTTP/1.1 200"
    finally:
        helper.resume()


def test_a_body_that_stops_arriving_gives_up_its_places(small):
    head = "POST /v1/index HTTP/1.1\r\ncontent-length: 9000000"
    with started(small, head) as upload:
        assert httpx2.post(f"{small}/v1/index", json=BATCH).status_code == 503
        with started(small, f"{head}\r\nexpect: 100-continue") as polite:
            assert polite.recv(12) == b"HTTP/1.1 503"
        assert upload.recv(12) == b"HTTP/1.1 408"
    assert httpx2.post(f"{small}/v1/index", json=BATCH).status_code == 200


def test_a_body_over_the_limit_is_refused_before_it_is_sent(small):
    with started(small, "POST /v1/index HTTP/1.1\r\ncontent-length: 1000000000000") as upload:
        assert upload.recv(12) == b"HTTP/1.1 413"
    endless = (b" " * 10**6 for _ in range(49))
    assert httpx2.post(f"{small}/v1/index", content=endless).status_code == 413


def numbered(value):
    return dict.fromkeys(map(str, range(1_000_000)), value)


UCB = {"policy": {"name": "ucb"}, "t": 9}
LONG = BODIES["index_batch"] | {"policy": {"name": "gittins", "horizon": 10**9}}
PAST_A_LIMIT = {
    "body": ("index", lambda: {"t": [[]] * 10_000_000}),
    "successes": ("index", lambda: UCB | {"successes": [0] * 4_900_000}),
    "values": ("index", lambda: UCB | {"values": [0] * 4_900_000, "counts": 1}),
    "tolerance": ("index", lambda: LONG | {"tolerance": 1e-9}),
    "arms": ("choose", lambda: UCB | {"arms": numbered({})}),
    "memory": ("choose", lambda: UCB | {"arms": {"A": {}}, "memory": numbered(-1)}),
    "0": ("choose", lambda: numbered(0)),
}


@pytest.mark.skipif(not hasattr(resource, "prlimit"), reason="needs Linux")
@pytest.mark.parametrize("field", PAST_A_LIMIT)
def test_refusals_fit_in_little_memory_and_time(small, field):
    (helper,) = small.helpers()
    caps = {
        resource.RLIMIT_AS: helper.memory_info().vms + 600_000_000,
        resource.RLIMIT_CPU: int(sum(helper.cpu_times()[:2])) + 10,
    }
    for kind, cap in caps.items():
        helper.rlimit(kind, (cap, resource.RLIM_INFINITY))
    route, body = PAST_A_LIMIT[field]
    response = httpx2.post(f"{small}/v1/{route}", json=body(), timeout=60)
    assert (response.status_code, response.json().get("field")) == (422, field)
    assert small.helpers() == [helper]
