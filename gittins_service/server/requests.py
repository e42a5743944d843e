"""Reading a query string or a JSON body into checked arguments."""

import codecs
from functools import lru_cache
from typing import Annotated, Any, Self
from urllib.parse import parse_qsl

import numpy as np
from jiter import from_json
from pydantic import Field, PlainValidator, StrictBool, WithJsonSchema, model_validator

from .. import checks
from ..checks import Ints
from ..errors import InvalidInputError
from ..fields import LONGEST_FIELD, SEED_SCHEMA, Model, integer_schema, state_from_text
from ..policies import AnyPolicy, Policy, policy_from_text
from ..source import MAX_BATCH, check_batch

MAX_BODY_VALUES = 5 * MAX_BATCH + 2_000  # a full batch, with a list of counts for each state

_LISTS = ("prior", "values", "counts")
_COUNT = integer_schema(0)
_COUNT_LIST = {"type": "array", "items": _COUNT, "maxItems": MAX_BATCH}
_REWARD = {"type": "number", "minimum": 0, "maximum": 1}

# The arguments of `Engine.index` besides the policy, with their schemas for one state.
STATE: dict[str, tuple[dict[str, Any], str]] = {
    "t": (_COUNT, "Rounds already played, all arms together: 0 at the first decision."),
    "successes": (_COUNT, "The arm's observed ones. Required without `values`."),
    "failures": (_COUNT, "The arm's observed zeros. Required without `values`."),
    "values": ({"type": "array", "items": _REWARD}, "Rewards from 0 to 1."),
    "counts": (_COUNT_LIST, "How often the arm gave each of `values`."),
    "tolerance": (
        _REWARD | {"minimum": checks.MIN_TOLERANCE},
        "The largest acceptable `error_bound`.",
    ),
    "seed": (SEED_SCHEMA, "Repeats a random index."),
}


def _described(name: str, batch: bool = False) -> tuple[WithJsonSchema, Any]:
    schema, description = STATE[name]
    forms = (
        [schema, {"type": "array", "items": schema, "maxItems": MAX_BATCH}] if batch else [schema]
    )
    return WithJsonSchema({"anyOf": [*forms, *([] if name == "t" else [{"type": "null"}])]}), Field(
        description=description
    )


def _counts_up_to(dimensions: int) -> PlainValidator:
    """Refuses deeper lists, which could broadcast to far more states than the body has bytes."""

    def check(value: object) -> Ints | None:
        counts = None if value is None else checks.counts(value, "")
        if isinstance(counts, np.ndarray):
            if counts.ndim > dimensions:
                checks.refuse(value, "", "one state's, or a flat list of the states'")
            check_batch(counts.size, "")
        return counts

    return PlainValidator(check)


class IndexRequest(Model):
    """The indices of many states. Lists share one length; a lone count goes with every state."""

    policy: AnyPolicy
    t: Annotated[Any, _counts_up_to(1), *_described("t", batch=True)]
    successes: Annotated[Any, _counts_up_to(1), *_described("successes", batch=True)] = None
    failures: Annotated[Any, _counts_up_to(1), *_described("failures", batch=True)] = None
    values: Annotated[Any, *_described("values")] = None
    counts: Annotated[Any, _counts_up_to(2), *_described("counts", batch=True)] = None
    tolerance: Annotated[Any, *_described("tolerance")] = None
    seed: Annotated[Any, *_described("seed")] = None
    posterior: Annotated[
        StrictBool, Field(description="If false, the reply's `alpha` and `beta` are null.")
    ] = True

    @model_validator(mode="after")
    def _check_size(self) -> Self:
        if np.ndim(self.counts):
            states = max(map(np.size, (self.t, self.successes, self.failures)))
            check_batch(states * self.counts.shape[-1], "counts")
        return self


def parse_index_query(policy: str, query: bytes) -> dict[str, Any]:
    """The arguments of `Engine.index`. Any field that is not about the state is the policy's."""
    fields: dict[str, str] = {}
    for name, text in parse_qsl(query.decode("latin-1"), keep_blank_values=True):
        if name in fields and (name not in _LISTS or "," in text):
            raise InvalidInputError(name[:LONGEST_FIELD], "is given more than once")
        # Generated clients tend to send a list by repeating its name.
        fields[name] = f"{fields[name]},{text}" if name in fields else text
    state = state_from_text({name: fields.pop(name) for name in STATE if name in fields})
    return {"policy": _policy(policy, tuple(fields.items())), "t": None, **state}


@lru_cache(maxsize=256)  # building a policy takes longer than its lookup
def _policy(name: str, options: tuple[tuple[str, str], ...]) -> Policy:
    return policy_from_text(name, dict(options))


def parse_body(model: type[Model], body: bytes) -> dict[str, Any]:
    # Counted first, as a value of two bytes can take a hundred once it is parsed.
    if len(body) > MAX_BODY_VALUES and sum(map(body.count, b",[{")) > MAX_BODY_VALUES:
        reason = (
            f"has over {MAX_BODY_VALUES:,} values; a request takes at most {MAX_BATCH:,} states"
        )
        raise InvalidInputError("body", reason)
    try:  # NaN is let through, to be refused by its field's name
        fields = from_json(body.removeprefix(codecs.BOM_UTF8), catch_duplicate_keys=True)
    except ValueError as error:
        raise InvalidInputError(
            "body", f"is not valid JSON: {str(error)[:LONGEST_FIELD]}"
        ) from None
    if not isinstance(fields, dict):
        checks.refuse(fields, "body", "a JSON object")
    return vars(model(**fields))
