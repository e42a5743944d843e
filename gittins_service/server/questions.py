"""From a request's bytes to its reply's. The event loop and the helper processes run the same."""

from collections import Counter
from collections.abc import Callable, Mapping
from typing import NamedTuple, TypeAlias

import numpy as np

from ..engine import Engine
from ..game import AllocateRequest, ChooseRequest
from ..results import Answer, to_json
from .requests import IndexRequest, parse_body, parse_index_query


class Reply(NamedTuple):
    body: bytes
    sources: Mapping[str, int]  # how many indices each gave
    cacheable: bool = False


Question: TypeAlias = Callable[[Engine, bytes], Reply]


def index_one(policy: str, engine: Engine, query: bytes) -> Reply:
    arguments = parse_index_query(policy, query)
    answer = engine.index(**arguments)
    repeats = "seed" in arguments or not arguments["policy"].is_random
    return Reply(to_json(answer), {answer.source: 1}, repeats)


def index_many(engine: Engine, body: bytes) -> Reply:
    arguments = dict(parse_body(IndexRequest, body))
    wants_posterior = arguments.pop("posterior")
    answer = engine.index(**arguments)
    if not wants_posterior:
        answer.alpha = answer.beta = None
    return Reply(to_json(answer), _sources(answer))


def choose(engine: Engine, body: bytes) -> Reply:
    choice = engine.choose(**parse_body(ChooseRequest, body))
    return Reply(to_json(choice), Counter[str](choice.sources.values()))


def allocate(engine: Engine, body: bytes) -> Reply:
    return Reply(to_json(engine.allocate(**parse_body(AllocateRequest, body))), {})


def _sources(answer: Answer) -> Mapping[str, int]:
    if isinstance(answer.source, str):
        return {answer.source: np.size(answer.index)}
    return Counter(answer.source.tolist())
