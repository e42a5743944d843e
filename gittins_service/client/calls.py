"""Each method as an HTTP call: what to send, and how to read the reply."""

import math
from collections.abc import Callable
from dataclasses import dataclass, fields
from functools import cache, lru_cache, partial
from typing import Any, Generic, TypeVar

import numpy as np
import orjson
from pydantic import TypeAdapter, ValidationError

from ..core.errors import InvalidInputError, ServerError
from ..core.models import first_refusal
from ..core.results import Allocation, Answer, Choice, Comparison, TableInfo, TableList, to_json
from ..interface.records import RECORD_TYPE, SOURCES, to_record
from ..interface.requests import CompareRequest, Game, GameRequest
from ..interface.source import INDEX_FIELDS, check_batch
from ..policies import Policy
from ..rewards.family import States

Result = TypeVar("Result")

_JSON_TYPE = "application/json"
_LARGE_BODY = 8_000  # bytes; a server takes any more as slow work
_LEAST_IN_A_RECORD = 100  # states; JSON is quicker for fewer


@dataclass(slots=True)
class Call(Generic[Result]):
    method: str
    path: str
    body: bytes | None
    read: Callable[[dict[str, Any]], Result]
    slow: bool = False  # whether it is likely to be slow work for the server
    media_type: str = _JSON_TYPE


def index(policy: Policy, states: States, tolerance: float | None) -> Call[Answer]:
    shape, body = states.shape, {"t": states.t, **states.given()}
    if 0 in shape:  # JSON has no shape for an empty list of lists
        body = {name: part for name, part in body.items() if not INDEX_FIELDS[name].is_list}
    check_batch(math.prod(shape), "t")
    for name, part in body.items():
        if shape and isinstance(part, np.ndarray) and not INDEX_FIELDS[name].is_shared:
            part = np.broadcast_to(part, shape) if name == "t" else part
            check_batch(part.size, name)
            body[name] = np.ascontiguousarray(part).reshape(-1, *part.shape[len(shape) :])
    # The posterior would be most of the reply's numbers, and is known here.
    body |= {"tolerance": tolerance, "seed": states.seed, "posterior": False}
    if math.prod(shape) < _LEAST_IN_A_RECORD:
        content, media_type = _body(policy, body), _JSON_TYPE
    else:
        narrow = {name: _narrowed(part) for name, part in body.items()}
        content, media_type = to_record(narrow | {"policy": _policy_json(policy)}), RECORD_TYPE
    slow = len(content) > _LARGE_BODY or tolerance is not None
    return Call("POST", "/v1/index", content, partial(_answer, states), slow, media_type)


def choose(game: Game) -> Call[Choice]:
    body = {"arms": game.given(), "t": game.t, "seed": game.seed, "memory": game.memory}
    content = _body(game.policy, body | {"half_life": game.half_life})
    return Call("POST", "/v1/choose", content, partial(_read, Choice), len(content) > _LARGE_BODY)


def allocate(request: GameRequest) -> Call[Allocation]:
    body = request.model_dump(exclude_defaults=True, exclude={"policy", "arms"})
    content = _body(request.policy, body | {"arms": request.game.given()})
    return Call("POST", "/v1/allocate", content, partial(_read, Allocation), slow=True)


def compare(request: CompareRequest) -> Call[Comparison]:
    arms = {name: states.given() for name, states in request.states.items()}
    content = to_json(request.model_dump(exclude={"arms"}) | {"arms": arms})
    return Call(
        "POST", "/v1/compare", content, partial(_read, Comparison), len(content) > _LARGE_BODY
    )


def tables() -> Call[list[TableInfo]]:
    return Call("GET", "/v1/tables", None, lambda reply: _read(TableList, reply).tables)


def check_known_to_servers(policy: Policy) -> None:
    if not policy.is_built_in:
        reason = f"{type(policy).__name__} is your own class, which no server has; use an Engine"
        raise InvalidInputError("policy", reason)


def _policy_json(policy: Policy) -> bytes:
    check_known_to_servers(policy)
    return _as_json(policy)


@lru_cache(maxsize=256)
def _as_json(policy: Policy) -> bytes:
    return policy.model_dump_json().encode()


def _body(policy: Policy, others: dict[str, Any]) -> bytes:
    return to_json({"policy": orjson.Fragment(_policy_json(policy)), **others})


def _narrowed(part: Any) -> Any:
    """Counts, in as few bytes as they need."""
    if isinstance(part, np.ndarray) and part.dtype.kind == "i":
        return part.astype(np.min_scalar_type(part.max(initial=0)))
    return part


def _answer(states: States, reply: dict[str, Any]) -> Answer:
    if not (shape := states.shape):
        answer = _read(Answer, reply)
    elif isinstance(reply.get("index"), np.ndarray):  # from a record
        index, bound, source = (reply[name] for name in ("index", "error_bound", "source"))
        names = np.array(SOURCES, object).take(source)
        answer = Answer(
            index.reshape(shape), _array(bound, shape), _array(names, shape), None, None
        )
    else:  # past pydantic, which would check a million numbers one by one
        _read(Answer, reply | {"index": 0, "error_bound": 0, "source": "formula"})
        answer = Answer(*[_array(reply.get(field.name), shape) for field in fields(Answer)])
        answer.index = np.full(shape, answer.index, dtype=float)
        answer.index[np.isnan(answer.index)] = math.inf  # JSON's null
    answer.alpha, answer.beta = states.reported_posterior()
    return answer


def _array(part: Any, shape: tuple[int, ...]) -> Any:
    if isinstance(part, np.ndarray):
        return part.reshape(shape)
    if not isinstance(part, list):
        return part
    return np.array(part, object if part and isinstance(part[0], str) else float).reshape(shape)


_adapter: Any = cache(TypeAdapter)


def _read(kind: type[Result], reply: dict[str, Any]) -> Result:
    """Fields that a newer server adds are passed over."""
    try:
        result: Result = _adapter(kind).validate_python(reply)
    except ValidationError as error:
        fault = first_refusal(error.errors())
        raise ServerError(f"the reply's {fault}; is this a Gittins server?") from None
    return result
