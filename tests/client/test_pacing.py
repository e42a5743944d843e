"""Many calls at once on one client."""

import asyncio
import gc
import itertools
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import pytest

from gittins_service import KLUCB, AsyncClient, Client, Gittins, ServerError
from gittins_service.client import tries
from gittins_service.client.pacing import SLOW_CALLS, CallQueue
from tests.support.gateway import gateway, refusing
from tests.support.processes import wait_until

POLICY = Gittins(horizon=50)


def allocate(client, number):
    return client.allocate(POLICY, {str(number): {}}, 5)


def gather(address, count, ask=allocate, **options):
    async def ask_all():
        async with AsyncClient(address, **options) as client:
            calls = (ask(client, number) for number in range(count))
            return await asyncio.gather(*calls, return_exceptions=True)

    return asyncio.run(ask_all())


def in_threads(address, count, ask=allocate, **options):
    with Client(address, **options) as client, ThreadPoolExecutor(100) as threads:
        calls = [threads.submit(ask, client, number) for number in range(count)]
        return [call.exception() or call.result() for call in calls]


@pytest.mark.parametrize(("ask_all", "retries"), [(gather, None), (in_threads, 0)])
def test_500_allocations_at_once_all_finish(url, ask_all, retries):
    results = ask_all(url, 500, retries=retries)
    assert [getattr(each, "weights", each) for each in results] == [{str(n): 1} for n in range(500)]


@pytest.mark.parametrize("ask", [allocate, lambda client, _: client.index(KLUCB(), 1, 1, 0)])
def test_a_server_with_room_for_one_answers_them_all(url, monkeypatch, ask):
    monkeypatch.setattr(tries, "_FIRST_PAUSE", 0.01)
    room = threading.Lock()

    def one_at_a_time(_):
        if not room.acquire(blocking=False):
            return 503
        time.sleep(0.005)
        return room.release()

    with gateway(url, one_at_a_time, {"retry-after": "0"}) as (address, _):
        results = gather(address, 40, ask)
    assert not [each for each in results if isinstance(each, Exception)]


class Clock:
    """Stands in for the client's clock, so that minutes pass at once."""

    now = 0

    def monotonic(self):
        return self.now


def test_waiting_for_other_calls_uses_no_patience(url, monkeypatch):
    clock, refusals = Clock(), iter([503] * 5)
    monkeypatch.setattr(tries, "time", clock)
    monkeypatch.setattr(tries, "_FIRST_PAUSE", 0.001)
    counter, first_calls = itertools.count(), threading.Barrier(SLOW_CALLS)

    def slow_then_busy(_):
        if next(counter) < SLOW_CALLS:
            first_calls.wait(90)
            clock.now = time.monotonic() + 3600
            return 500
        return next(refusals, None)

    with gateway(url, slow_then_busy, {"retry-after": "0"}) as (address, _):
        results = gather(address, SLOW_CALLS + 1)
    assert sum(not isinstance(each, Exception) for each in results) == 1


def test_lookups_and_cancellations_pass_a_full_queue(url):
    release = threading.Event()

    def hold_slow_work(request):
        assert request.target != "/v1/allocate" or release.wait(90)

    async def ask(address, requests):
        async with AsyncClient(address) as client:
            calls = [asyncio.create_task(allocate(client, number)) for number in range(60)]
            await asyncio.to_thread(wait_until, lambda: len(requests) == SLOW_CALLS)
            assert (await client.index(KLUCB(), 1, 1, 0)).index == 1
            assert len(requests) == SLOW_CALLS + 1
            for call in calls[:-1]:
                call.cancel()
            release.set()
            assert (await asyncio.wait_for(calls[-1], 90)).weights == {"59": 1}

    with gateway(url, hold_slow_work) as (address, requests):
        try:
            asyncio.run(ask(address, requests))
        finally:
            release.set()


def test_calls_that_wait_for_an_absent_server_fail_together():
    with refusing() as address:
        errors = gather(address, 500)
    assert all(isinstance(each, ServerError) and "ConnectError" in str(each) for each in errors)
    assert sum("the calls ahead" not in str(each) for each in errors) <= SLOW_CALLS + 1


def test_a_refused_call_keeps_newer_ones_out_until_it_is_answered():
    queue, turns = CallQueue(2, 100), [threading.Event() for _ in range(9)]
    for turn in turns:
        queue.join(turn)

    def started_after_answering(turn):
        queue.note_answer(turn)
        queue.leave(turn)
        return [number for number, each in enumerate(turns) if each.is_set()]

    queue.note_refusal(turns[0])
    assert started_after_answering(turns[1]) == [0, 1]
    assert started_after_answering(turns[0]) == [0, 1, 2, 3]


# The garbage collector closes a socket that the interrupt caught between two owners.
@pytest.mark.filterwarnings("ignore:unclosed <socket:ResourceWarning")
def test_an_interrupt_at_any_call_frees_its_place_in_the_queue(url):
    """Python handles a signal as a function starts, and after a C function returns."""

    def interrupt(frame, event, argument):
        if event in ("call", "c_return") and next(events) == place:
            raise KeyboardInterrupt

    with Client(url) as client:
        look_up = partial(client.index, KLUCB(), 10, 3, 2)
        expected, queue = look_up(), client._pools.current().queues["/v1/index", False]
        for place in itertools.count():
            events = itertools.count()
            sys.setprofile(interrupt)
            try:
                look_up()
            except KeyboardInterrupt:
                assert not queue._started, place
            else:
                break
            finally:
                sys.setprofile(None)
            assert look_up() == expected
    gc.collect()
    assert place > 100
