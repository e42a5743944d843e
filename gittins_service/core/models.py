"""The base of every validated model, and the field types that they share."""

import re
from collections.abc import Mapping, Sequence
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
        known = type(self).__pydantic_fields__
        for name in fields:
            if name not in known:
                raise InvalidInputError(name[:LONGEST_FIELD], "is not a known field")
        try:
            self.__pydantic_validator__.validate_python(fields, self_instance=self)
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


def number_schema(least: float, most: float) -> dict[str, Any]:
    return {"type": "number", "minimum": least, "maximum": most}


def real_field(least: float, most: float) -> tuple[PlainValidator, WithJsonSchema]:
    return (
        PlainValidator(lambda value: checks.real(value, "", least, most)),
        WithJsonSchema(number_schema(least, most)),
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
PAIR_SCHEMA = {"type": "array", "items": {"type": "number"}, "minItems": 2, "maxItems": 2}
