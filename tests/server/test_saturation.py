"""A helper is held still, so that saturation does not depend on how fast the machine is."""

import json
import resource
import select
import socket
import sys
import threading
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import ExitStack, contextmanager, suppress

import httpx2
import psutil
import pytest

from gittins_service import BayesUCB, Client, Engine, Gittins, SolverLimitError
from gittins_service.server.api.examples import BODIES, TABLE_NAME
from tests.support.processes import running_server, wait_until

LOOKUP = "/v1/index/gittins?horizon=500&t=10&successes=3&failures=2"
SOLVING = LOOKUP.replace("500", "9000") + "&tolerance=1e-9"
FILE = f"/v1/tables/{TABLE_NAME}/file"
BATCH = BODIES["index_batch"] | {"successes": [1] * 9000, "failures": 0}
SAMPLING = BODIES["allocate"] | {"rule": "forward-looking"}
MINUTES_OF_WORK = (
    "/v1/index/gittins?horizon=9999999&t=2000&successes=999&failures=999&tolerance=1e-9"
)


def with_two_places(tables, **limits):
    limits |= {"helpers": 1, "queue": 1, "downloads": 1}
    env = {f"GITTINS_{name.upper()}": str(value) for name, value in limits.items()}
    return running_server(tables, env=env)


@pytest.fixture(scope="module")
def patient(tables):
    """No time limit can pass during a test."""
    limits = {"work_seconds": 600, "stall_seconds": 600, "solver_budget": 1e13}
    with with_two_places(tables, access_log=True, **limits) as url:
        yield url


@pytest.fixture(scope="module")
def hasty(tables):
    with with_two_places(tables, work_seconds=0.5, stall_seconds=2, solver_budget=1e13) as url:
        yield url


@contextmanager
def started(url, head):
    """A request that has sent these lines, and then neither sends nor reads."""
    with socket.create_connection(("127.0.0.1", httpx2.URL(url).port), timeout=60) as connection:
        connection.sendall(f"{head}\r\nhost: test\r\n\r\n".encode())
        yield connection


def upload(url, size):
    return started(url, f"POST /v1/index HTTP/1.1\r\ncontent-length: {size}")


def status_of(connection):
    return int(connection.recv(12, socket.MSG_WAITALL)[-3:])


def has_replied(connection):
    return bool(select.select([connection], [], [], 0)[0])


@contextmanager
def trickling(connections):
    """Each sends a byte every tenth of a second, so that it never stalls."""
    done = threading.Event()

    def trickle():
        while not done.wait(0.1):
            for connection in connections:
                with suppress(ConnectionError):
                    connection.sendall(b" ")

    with ThreadPoolExecutor() as pool:
        pool.submit(trickle)
        try:
            yield
        finally:
            done.set()


def post_batch(url, size=0):
    body = json.dumps(BATCH).ljust(size)
    return httpx2.post(f"{url}/v1/index", content=body, timeout=60).status_code


def replies(url, route, status):
    lines = httpx2.get(f"{url}/metrics", timeout=60).text.splitlines()
    return sum(float(line.split()[-1]) for line in lines if f'{route}",status="{status}"' in line)


@contextmanager
def held_still(url):
    (helper,) = url.pool()
    helper.suspend()
    try:
        yield helper
    finally:
        with suppress(psutil.NoSuchProcess):
            helper.resume()


def test_lookups_go_on_and_the_excess_is_told_to_come_back(patient):
    with (
        ThreadPoolExecutor() as pool,
        httpx2.Client(base_url=patient, timeout=60) as http,
        Client(patient) as client,
        held_still(patient) as helper,
    ):
        slow = [pool.submit(http.post, "/v1/allocate", json=SAMPLING) for _ in range(3)]
        refused = [
            next(as_completed(slow)).result(),
            http.post("/v1/index", json=BATCH),
            http.post("/v1/index", content=iter([json.dumps(BATCH).encode()])),
            http.get(SOLVING),
        ]
        assert [(r.status_code, r.headers["retry-after"]) for r in refused] == [(503, "1")] * 4
        head = "POST /v1/index HTTP/1.1\r\ncontent-length: 9000000\r\nexpect: 100-continue"
        with started(patient, head) as polite:
            assert status_of(polite) == 503
        assert http.get(LOOKUP).status_code == 200
        assert http.post("/v1/choose", json=BODIES["choose"]).status_code == 200
        retrying = pool.submit(
            client.allocate, Gittins(horizon=50), {"A": {}}, 5, rule="forward-looking"
        )
        wait_until(lambda: replies(patient, "allocate", 503) >= 2)
        helper.resume()
        assert retrying.result().weights == {"A": 1}
        assert sorted(each.result().status_code for each in slow) == [200, 200, 503]


def test_a_download_holds_its_place_until_it_ends(patient):
    with started(patient, f"GET {FILE} HTTP/1.1") as download:
        assert status_of(download) == 200
        assert first_bytes(patient) == 503
    wait_until(lambda: first_bytes(patient) == 206)


def first_bytes(url):
    return httpx2.get(url + FILE, headers={"range": "bytes=0-7"}, timeout=60).status_code


def test_a_download_that_is_not_read_gives_up_its_place(hasty):
    with started(hasty, f"GET {FILE} HTTP/1.1") as download:
        assert status_of(download) == 200
        wait_until(lambda: first_bytes(hasty) == 206)
        if sys.platform == "linux":
            (worker,), port = hasty.workers(), download.getsockname()[1]
            wait_until(lambda: all(port not in link.raddr for link in worker.net_connections()), 30)


def test_a_caller_that_leaves_the_queue_gives_up_its_place(patient):
    def ask():
        return stack.enter_context(started(patient, f"GET {SOLVING} HTTP/1.1"))

    before = replies(patient, "index/{policy}", 400)
    with ExitStack() as stack:
        with held_still(patient):
            first = ask()
            httpx2.get(patient + LOOKUP, timeout=60)  # by now the first has the helper
            others = [ask(), ask()]
            wait_until(lambda: any(map(has_replied, others)))
            for connection in others:
                connection.close()
            wait_until(lambda: replies(patient, "index/{policy}", 400) > before)
            last = ask()
            httpx2.get(patient + LOOKUP, timeout=60)
        assert (status_of(first), status_of(last)) == (200, 200)


def test_work_stops_when_its_caller_leaves(patient):
    (helper,) = patient.pool()
    before = helper.cpu_times().user
    with started(patient, f"GET {MINUTES_OF_WORK} HTTP/1.1"):
        wait_until(lambda: helper.cpu_times().user > before + 0.1)
    wait_until(lambda: post_batch(patient) == 200, 30)
    assert patient.pool() == [helper]


def test_work_stops_at_the_time_limit_and_is_not_tried_again(hasty):
    (helper,) = hasty.pool()
    before = replies(hasty, "/v1/index", 422)
    with Client(hasty) as client, pytest.raises(SolverLimitError, match=r"time limit of 0\.5 s"):
        client.index(Gittins(horizon=10**7), 2000, [999], 999, tolerance=1e-9)
    assert replies(hasty, "/v1/index", 422) == before + 1
    assert hasty.pool() == [helper]


def test_a_helper_that_does_not_stop_is_replaced(hasty):
    with held_still(hasty) as helper:
        response = httpx2.get(hasty + SOLVING, timeout=90)
    assert (response.status_code, response.json()["type"]) == (422, "urn:gittins:solver-limit")
    (replacement,) = hasty.pool()
    assert replacement != helper
    wait_until(lambda: httpx2.get(hasty + SOLVING, timeout=60).status_code == 200)


def test_the_event_loop_hands_on_a_small_request_that_takes_long(patient):
    policy = {"name": "bayes-ucb", "prior": [9e5, 1e12]}  # whose medians are slow
    body = {"policy": policy, "t": 2, "successes": [0, 1] * 750, "failures": 0}
    content = json.dumps(body, separators=",:")
    assert len(content) < 8000
    (helper,) = patient.pool()
    before = sum(helper.cpu_times()[:2])
    for _ in range(5):
        response = httpx2.post(f"{patient}/v1/index", content=content, timeout=60)
    assert sum(helper.cpu_times()[:2]) > before
    expected = Engine().index(BayesUCB(prior=(9e5, 1e12)), 2, [0, 1] * 750, 0).index
    assert response.json()["index"] == expected.tolist()


def test_trickling_uploads_hold_up_nobody(patient):
    with ExitStack() as stack:
        uploads = [stack.enter_context(upload(patient, 48_000_000)) for _ in range(20)]
        for connection in uploads:
            connection.sendall(b" " * 20_000)
        with trickling(uploads):
            assert post_batch(patient, 40_000_000) == 200
            assert not any(map(has_replied, uploads))


def test_an_upload_that_slows_down_gives_its_memory_to_another(patient):
    with upload(patient, 48_000_000) as slow:
        slow.sendall(b" " * 47_000_000)
        with trickling([slow]):
            assert post_batch(patient, 1000) == 200
            wait_until(lambda: post_batch(patient, 30_000_000) == 200, 30)
        assert status_of(slow) == 408


def test_bodies_that_have_arrived_fill_the_memory(patient):
    with ExitStack() as stack:
        with held_still(patient):
            waiting = stack.enter_context(upload(patient, 40_000_000))
            waiting.sendall(json.dumps(BATCH).ljust(40_000_000).encode())
            assert post_batch(patient, 30_000_000) == 503
        assert status_of(waiting) == 200


def test_an_upload_must_keep_pace(hasty):
    with upload(hasty, 9_000_000) as slow, upload(hasty, 9_000_000) as stalled, trickling([slow]):
        assert (status_of(slow), status_of(stalled)) == (408, 408)


def test_callers_that_do_not_read_their_replies_hold_up_nobody(patient):
    body = json.dumps(BATCH | {"successes": [1] * 600_000}).encode()
    with ExitStack() as stack:
        for _ in range(2):
            reader = stack.enter_context(upload(patient, len(body)))
            reader.sendall(body)
            assert status_of(reader) == 200
        wait_until(lambda: post_batch(patient) == 200, 30)
    wait_until(lambda: "read its reply too slowly" in patient.log())
    assert "Traceback" not in patient.log()


def test_a_body_over_the_limit_is_refused_before_it_is_sent(patient):
    with upload(patient, 10**12) as huge:
        assert status_of(huge) == 413
    endless = (b" " * 10**6 for _ in range(49))
    assert httpx2.post(f"{patient}/v1/index", content=endless, timeout=60).status_code == 413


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
def test_refusals_fit_in_little_memory_and_time(patient, field):
    (helper,) = patient.pool()
    caps = {
        resource.RLIMIT_AS: helper.memory_info().vms + 600_000_000,
        resource.RLIMIT_CPU: int(sum(helper.cpu_times()[:2])) + 10,
    }
    for kind, cap in caps.items():
        helper.rlimit(kind, (cap, resource.RLIM_INFINITY))
    route, body = PAST_A_LIMIT[field]
    response = httpx2.post(f"{patient}/v1/{route}", json=body(), timeout=60)
    assert (response.status_code, response.json().get("field")) == (422, field)
    assert patient.pool() == [helper]


def test_a_lookup_goes_before_a_queue_of_small_allocations(patient):
    body = json.dumps(BODIES["allocate"])
    asking = f"POST /v1/allocate HTTP/1.1\r\ncontent-length: {len(body)}\r\n\r\n{body}"
    looking = "GET /v1/index/greedy?t=0&successes=0&failures=0 HTTP/1.1\r\n\r\n"
    (worker,) = patient.workers()
    with ExitStack() as stack:
        links = [stack.enter_context(started(patient, "GET /healthz HTTP/1.1")) for _ in range(21)]
        for link in links:  # each is now accepted
            while not link.recv(4096).endswith(b"}"):
                pass
        before = len(patient.log())
        worker.suspend()  # so that they all arrive together, the lookup after 15 others
        wait_until(lambda: worker.status() == psutil.STATUS_STOPPED)
        for link in links:
            link.sendall((looking if link is links[15] else asking).encode())
        worker.resume()
        assert [*map(status_of, links)][15] == 200
    wait_until(lambda: "/greedy" in patient.log()[before:])
    assert patient.log()[before:].partition("/greedy")[0].count("/v1/allocate") < 10
