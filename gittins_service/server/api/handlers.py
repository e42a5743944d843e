"""From a request's bytes to its reply's. The event loop and the process pool run the same."""

from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import fields
from typing import Annotated, Any, NamedTuple, TypeAlias

import numpy as np
from pydantic import Field, StrictBool

from ...core.errors import SolverLimitError
from ...core.models import Model
from ...core.results import Answer, to_json
from ...engine import Engine
from ...engine.allocation import allocate_batch, without_solving
from ...interface.plain_games import game_to_choose_in
from ...interface.records import RECORD_TYPE, SOURCES, to_record
from ...interface.requests import AllocateRequest, CompareRequest
from ...policies.registry import AnyPolicy
from .arguments import check_batch_shape, parse_body, parse_index_query, parse_record

_PLACES = {name: place for place, name in enumerate(SOURCES)}


class Reply(NamedTuple):
    body: bytes
    sources: Mapping[str, int]  # how many indices each gave
    cacheable: bool = False
    media_type: bytes = b"application/json"


Handler: TypeAlias = Callable[[Engine, bytes], Reply]


class IndexRequest(Model):
    """The indices of many states. Lists share one length; a lone count goes with every state."""

    policy: AnyPolicy
    posterior: Annotated[
        StrictBool, Field(description="If false, the reply's `alpha` and `beta` are null.")
    ] = True


def index_one(policy: str, engine: Engine, query: bytes) -> Reply:
    arguments = parse_index_query(policy, query)
    answer = engine.index(**arguments)
    repeats = "seed" in arguments or not arguments["policy"].is_random
    return Reply(to_json(answer), {answer.source: 1}, repeats)


def index_many(engine: Engine, body: bytes) -> Reply:
    answer = _indices(engine, parse_body(body))
    return Reply(to_json(answer), _sources(answer))


def index_record(engine: Engine, body: bytes) -> Reply:
    answer = _indices(engine, parse_record(body))
    names = np.asarray(answer.source, dtype=object)
    places = bytes(map(_PLACES.__getitem__, names.reshape(-1).tolist()))
    source = np.frombuffer(places, np.uint8).reshape(names.shape)
    counts = np.bincount(source.reshape(-1)) * (1 if source.ndim else np.size(answer.index))
    columns = {field.name: getattr(answer, field.name) for field in fields(answer)}
    content = to_record(columns | {"source": source})
    return Reply(
        content, dict(zip(SOURCES, counts.tolist(), strict=False)), False, RECORD_TYPE.encode()
    )


def for_batch(content_type: str) -> Handler:
    return index_record if content_type.lower().startswith(RECORD_TYPE) else index_many


def _indices(engine: Engine, arguments: dict[str, Any]) -> Answer:
    own = {name: arguments.pop(name) for name in IndexRequest.model_fields if name in arguments}
    check_batch_shape(arguments)
    request = IndexRequest(**own)
    answer = engine.index(request.policy, arguments.pop("t", None), **arguments)
    if not request.posterior:
        answer.alpha = answer.beta = None
    return answer


def choose(engine: Engine, body: bytes) -> Reply:
    choice = engine.choose_checked(game_to_choose_in(parse_body(body)))
    return Reply(to_json(choice), Counter(choice.sources.values()))


def allocate(engine: Engine, body: bytes) -> Reply:
    return Reply(to_json(engine.allocate_checked(AllocateRequest(**parse_body(body)))), {})


def allocate_briefly(engine: Engine, body: bytes) -> Reply:
    """For the event loop, which must not wait for a solver or for sampling."""
    request = AllocateRequest(**parse_body(body))
    if request.rule != "equal-indices":
        raise SolverLimitError("rule", "is slow work")
    return Reply(to_json(allocate_batch(request, engine.index_checked, without_solving())), {})


def compare(engine: Engine, body: bytes) -> Reply:
    return Reply(to_json(engine.compare_checked(CompareRequest(**parse_body(body)))), {})


def _sources(answer: Answer) -> Mapping[str, int]:
    if isinstance(answer.source, str):
        return {answer.source: getattr(answer.index, "size", 1)}
    return Counter(answer.source.tolist())
