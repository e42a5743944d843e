"""The base of every validated model, and the field types that they share."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, PlainValidator, ValidationError, WithJsonSchema

from . import checks
from .errors import InvalidInputError

LONGEST_FIELD = 300  # an unknown field's name comes back in the error


class Model(BaseModel):
    """Frozen, closed to unknown fields, and raising `InvalidInputError`."""

    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)

    def __init__(self, /, **fields: Any) -> None:
        # First, as it may be a misspelling; and alone, as pydantic would list a million of them.
        for name in fields:
            if name not in self.__pydantic_fields__:
                raise InvalidInputError(name[:LONGEST_FIELD], "is not a known field")
        try:
            super().__init__(**fields)
        except ValidationError as error:
            raise first_refusal(error.errors()) from None


def first_refusal(errors: Sequence[Mapping[str, Any]]) -> InvalidInputError:
    """The first of pydantic's errors, as ours."""
    error = errors[0]
    path = [str(part) for part in error["loc"] if part != "[key]"]
    cause = error.get("ctx", {}).get("error")
    if isinstance(cause, InvalidInputError):
        path += [cause.field] if cause.field else []
        reason = cause.reason
    elif error["type"] == "missing":
        reason = "is required"
    else:
        reason = re.sub(r"^\w+ should", "must", error["msg"])
    return InvalidInputError(".".join(path)[:LONGEST_FIELD], reason)


def integer_schema(least: int) -> dict[str, Any]:
    return {"type": "integer", "minimum": least, "maximum": checks.MAX_COUNT}


def real_field(least: float, most: float) -> tuple[PlainValidator, WithJsonSchema]:
    return (
        PlainValidator(lambda value: checks.real(value, "", least, most)),
        WithJsonSchema({"type": "number", "minimum": least, "maximum": most}),
    )


# Checks take "" for the field's name: pydantic knows it, and `first_refusal` fills it in.
Count = Annotated[
    int, PlainValidator(lambda value: checks.count(value, "")), WithJsonSchema(integer_schema(0))
]
Horizon = Annotated[
    int, PlainValidator(lambda value: checks.count(value, "", 1)), WithJsonSchema(integer_schema(1))
]
SEED_SCHEMA = {"type": "integer", "minimum": 0}
Seed = Annotated[
    int, PlainValidator(lambda value: checks.seed(value, "")), WithJsonSchema(SEED_SCHEMA)
]
Prior = Annotated[
    tuple[float, float],
    PlainValidator(lambda value: checks.prior(value, "")),
    WithJsonSchema(
        {
            "type": "array",
            "items": {
                "type": "number",
                "minimum": checks.MIN_PARAMETER,
                "maximum": checks.MAX_COUNT,
            },
            "minItems": 2,
            "maxItems": 2,
        }
    ),
]


def number_from_text(text: str) -> float | str:
    """A number from a query or a command line. Other text stays, for a check to refuse."""
    with suppress(ValueError):
        return int(text)  # exactly: a seed has more digits than a float
    try:
        number = float(text)
    except ValueError:
        return text
    return int(number) if number.is_integer() else number


def option_from_text(text: str) -> object:
    """As `number_from_text`, with commas between the parts of a list."""
    parts = [number_from_text(part) for part in text.split(",")]
    return parts if len(parts) > 1 else parts[0]


def state_from_text(texts: Mapping[str, str]) -> dict[str, Any]:
    """One state's fields. Only a histogram has lists, so that 1,000 is never two counts."""
    return {
        name: option_from_text(text) if name in ("values", "counts") else number_from_text(text)
        for name, text in texts.items()
    }
