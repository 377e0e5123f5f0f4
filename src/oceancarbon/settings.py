"""A job's configuration: one pydantic model, read from one YAML file."""

import difflib
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar, get_args, get_origin

from pydantic import BaseModel, ConfigDict, ValidationError, ValidationInfo, model_validator

from oceancarbon.errors import InputError
from oceancarbon.yaml_file import read_yaml

# 1,250 is left out: its comma may mark thousands.
_DECIMAL_COMMA = re.compile(r"(?![+-]?[1-9]\d{0,2},\d{3}$)[+-]?\d+,\d+([eE][+-]?\d+)?")
_MOST_PROBLEMS = 10


class Settings(BaseModel):
    """The base of every configuration model. An unknown key is an error; letter case is not."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _as_meant(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        names = [cls._field_named(key) for key in given]
        meant = {}
        for name, value in zip(names, given.values(), strict=True):
            if names.count(name) > 1:
                raise ValueError(f"{name!r} is given twice; keep one")
            field = cls.model_fields[name]
            # YAML reads a section whose lines are all commented out as null.
            if value is not None or not (field.default_factory or isinstance(field.default, BaseModel)):
                meant[name] = _respelled(value, list(_choices_and_types(field.annotation)))
        return meant

    @classmethod
    def _field_named(cls, key: object) -> str:
        name = re.sub("[- ]", "_", str(key).lower())
        if name in cls.model_fields:
            return name
        if close := difflib.get_close_matches(name, cls.model_fields, n=1):
            raise ValueError(f"unknown key {key!r}; did you mean {close[0]!r}?")
        if name.isdigit():
            raise ValueError(f"{key} stands alone, as after a decimal comma; write a decimal point")
        raise ValueError(f"unknown key {key!r}; the keys are {', '.join(cls.model_fields)}")


def as_list(given: Any) -> Any:
    """For a setting that takes one item or several."""
    return given if isinstance(given, list | tuple) else [given]


def _choices_and_types(annotation: Any) -> Iterator[Any]:
    """What a field's value, or the items of its list, may be."""
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin is Literal:
        yield from arguments
    elif origin in (None, dict):
        yield annotation
    else:
        for argument in arguments[:1] if origin is Annotated else arguments:
            yield from _choices_and_types(argument)


def _respelled(value: Any, allowed: list[Any]) -> Any:
    """A choice in our letter case, or a number with a decimal point. Free text stays as it is."""
    if isinstance(value, list):
        return [_respelled(item, allowed) for item in value]
    if isinstance(value, bool) and allowed and set(allowed) <= {int, float, type(None)}:
        return str(value)  # or else it would pass for 1
    if not isinstance(value, str) or str in allowed:
        return value
    if float in allowed and _DECIMAL_COMMA.fullmatch(value):
        return value.replace(",", ".")
    return value.lower() if value.lower() in allowed else value


def beside_config(location: str, info: ValidationInfo) -> str:
    """A relative path starts at the configuration's folder, so that a job runs from anywhere."""
    if "://" in location:
        return location
    if re.search(r"[\x00-\x1f\x85\u2028\u2029]", location):
        raise ValueError(f"double quotes turned this path into {location!r}; write / between its folders")
    if os.name != "nt" and re.match(r"[A-Za-z]:[\\/]|\\\\", location):
        raise ValueError(f"{location} is a path on Windows; give the path on this machine")
    folder = (info.context or {}).get("folder", Path.cwd())
    try:
        return str((folder / Path(location.replace("\\", "/")).expanduser()).resolve())
    except (OSError, RuntimeError) as error:
        raise ValueError(f"{location} leads nowhere ({error}); check the path") from None


Model = TypeVar("Model", bound=BaseModel)


def load_config(path: Path, model: type[Model], **overrides: object) -> Model:
    """`overrides` come from the command line; those that are None were not given."""
    given = read_yaml(path)
    if not isinstance(given, dict):
        raise InputError(f"{path} holds no settings; write them as `key: value` lines.")
    overrides = {key: value for key, value in overrides.items() if value is not None}
    given = {key: value for key, value in given.items() if str(key).lower() not in overrides} | overrides
    try:
        return model.model_validate(given, context={"folder": path.resolve().parent})
    except OSError as error:
        raise InputError(f"{path}: a path in it cannot be followed ({error.strerror}); correct it.") from None
    except ValidationError as error:
        raise InputError(f"{path}: {_describe(error)}") from None


def _describe(error: ValidationError) -> str:
    problems = []
    for problem in error.errors()[:_MOST_PROBLEMS]:
        where = ".".join(map(str, problem["loc"]))
        what = problem["msg"].removeprefix("Value error, ").replace("Field required", "is missing; add it")
        # Only numbers are repeated, since other input may hold a secret.
        if problem["type"] == "string_type" and isinstance(problem["input"], int | float):
            what = f"{problem['input']} should be text; put it in quotes"
        elif isinstance(problem["input"], str) and re.fullmatch(r"[+-]?[\d.]+,[\d.,]+", problem["input"]):
            what = f"{problem['input']} has a comma; write a number like 1250.5, and a list like [1, 250]"
        problems.append(f"{where}: {what}" if where else what)
    return "; ".join(problems)
