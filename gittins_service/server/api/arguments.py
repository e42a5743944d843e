"""From a query string or a JSON body to a method's arguments, within one request's limits."""

import codecs
import itertools
from functools import lru_cache
from typing import Any
from urllib.parse import parse_qsl

from jiter import from_json

from ...core import checks
from ...core.errors import InvalidInputError
from ...core.models import LONGEST_FIELD
from ...interface.records import from_record
from ...interface.source import INDEX_FIELDS, MAX_BATCH, check_batch, state_from_text
from ...policies import Policy
from ...policies.registry import policy_from_json, policy_from_text

MAX_BODY_VALUES = 5 * MAX_BATCH + 2_000  # a full batch, with a list of counts for each state

_SMALL_BODY = 2_000  # bytes
_MOST_POLICIES = 256  # that are kept, as building one takes longer than its lookup
_policies: dict[str, Policy] = {}
_LISTS = {"prior", *(name for name, field in INDEX_FIELDS.items() if field.is_list)}


def parse_index_query(policy: str, query: bytes) -> dict[str, Any]:
    """The arguments of `Engine.index`. Any field that is not about the state is the policy's."""
    fields: dict[str, str] = {}
    for name, text in parse_qsl(query.decode("latin-1"), keep_blank_values=True):
        if name in fields and (name not in _LISTS or "," in text):
            raise InvalidInputError(name[:LONGEST_FIELD], "is given more than once")
        # Generated clients tend to send a list by repeating its name.
        fields[name] = f"{fields[name]},{text}" if name in fields else text
    state = state_from_text({name: fields.pop(name) for name in INDEX_FIELDS if name in fields})
    return {"policy": _policy(policy, tuple(fields.items())), "t": None, **state}


@lru_cache(maxsize=_MOST_POLICIES)
def _policy(name: str, options: tuple[tuple[str, str], ...]) -> Policy:
    return policy_from_text(name, dict(options))


def parse_body(body: bytes) -> dict[str, Any]:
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
    if len(body) <= _SMALL_BODY:
        _reuse_policy(fields)
    return fields


def _reuse_policy(fields: dict[str, Any]) -> None:
    if not isinstance(settings := fields.get("policy"), dict):
        return
    if (policy := _policies.get(key := repr(settings))) is None:
        if len(_policies) >= _MOST_POLICIES:
            _policies.clear()
        try:
            policy = _policies[key] = policy_from_json(settings)
        except InvalidInputError:  # the request refuses it, in its place
            return
    fields["policy"] = policy


def parse_record(body: bytes) -> dict[str, Any]:
    try:
        fields = from_record(body)
        if isinstance(text := fields.get("policy"), str | bytes) and len(text) <= _SMALL_BODY:
            encoded = text.encode() if isinstance(text, str) else text
            fields["policy"] = from_json(encoded, catch_duplicate_keys=True)
            _reuse_policy(fields)
    except ValueError as error:
        reason = f"is not a valid .npy record: {str(error)[:LONGEST_FIELD]}"
        raise InvalidInputError("body", reason) from None
    return fields


def check_batch_shape(arguments: dict[str, Any]) -> None:
    """Refuses deeper lists, which could broadcast to far more states than the body has bytes."""
    states, widths = 1, {}
    for name, value in arguments.items():
        if name not in INDEX_FIELDS:
            raise InvalidInputError(name[:LONGEST_FIELD], "is not a known field")
        field, lengths, inner = INDEX_FIELDS[name], [*getattr(value, "shape", ())], value
        while isinstance(inner, list):
            lengths.append(len(inner))
            inner = next(itertools.chain(inner, [None]))
        if field.is_shared or not lengths:
            continue
        if field.is_list:
            widths[name] = lengths.pop()
        if len(lengths) > 1:
            checks.refuse(value, name, "one state's, or a flat list of the states'")
        check_batch(states := max([states, *lengths]), name)
    for name, width in widths.items():
        check_batch(states * width, name)
