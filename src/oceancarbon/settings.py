"""A job's configuration: one pydantic model, read from one YAML file."""

import difflib
from pathlib import Path
from typing import Any, TypeVar

import yaml
from pydantic import BaseModel, ConfigDict, ValidationError, ValidationInfo, model_validator

from oceancarbon.errors import InputError

MAX_CONFIG_BYTES = 1_000_000


class Settings(BaseModel):
    """The base of every configuration model. An unknown key is an error."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, given: Any) -> Any:
        for key in given if isinstance(given, dict) else ():
            if key not in cls.model_fields:
                close = difflib.get_close_matches(str(key).lower(), cls.model_fields, n=1)
                hint = (
                    f"did you mean {close[0]!r}?" if close else f"the keys are {', '.join(cls.model_fields)}"
                )
                raise ValueError(f"unknown key {key!r}; {hint}")
        return given

    @model_validator(mode="before")
    @classmethod
    def _skip_empty_sections(cls, given: Any) -> Any:
        """YAML reads a section whose lines are all commented out as null."""
        if not isinstance(given, dict):
            return given
        sections = {
            name
            for name, field in cls.model_fields.items()
            if field.default_factory or isinstance(field.default, BaseModel)
        }
        return {key: value for key, value in given.items() if value is not None or key not in sections}


def beside_config(location: str, info: ValidationInfo) -> str:
    """A relative path starts at the configuration's folder, so that a job runs from anywhere."""
    if "://" in location:
        return location
    folder = (info.context or {}).get("folder", Path.cwd())
    return str((folder / Path(location).expanduser()).resolve())


Model = TypeVar("Model", bound=BaseModel)


class _UniqueKeyLoader(yaml.SafeLoader):
    """YAML would let a repeated key silently replace the first."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        seen = set()
        for key, _ in node.value:
            if isinstance(key, yaml.ScalarNode):
                if key.value in seen:
                    raise yaml.MarkedYAMLError(
                        problem=f"{key.value!r} is given twice", problem_mark=key.start_mark
                    )
                seen.add(key.value)
        return super().construct_mapping(node, deep)


def load_config(path: Path, model: type[Model], **overrides: object) -> Model:
    """`overrides` come from the command line; those that are None were not given."""
    try:
        if path.stat().st_size > MAX_CONFIG_BYTES:
            raise InputError(f"{path} is over {MAX_CONFIG_BYTES:,} bytes; give the job's YAML configuration.")
        given = yaml.load(path.read_bytes(), _UniqueKeyLoader)
    except OSError as error:
        raise InputError(f"Cannot read the configuration {path}: {error.strerror}. Check its path.") from None
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise InputError(f"{path}{line}: {error.problem}. Write `key: value`, indented by spaces.") from None
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        raise InputError(f"{path} is not a YAML configuration in UTF-8: {error}") from None
    if not isinstance(given, dict):
        raise InputError(f"{path} holds no settings; write them as `key: value` lines.")
    given |= {key: value for key, value in overrides.items() if value is not None}
    try:
        return model.model_validate(given, context={"folder": path.resolve().parent})
    except ValidationError as error:
        raise InputError(f"{path}: {_describe(error)}") from None


def _describe(error: ValidationError) -> str:
    problems = []
    for problem in error.errors(include_input=False):
        where = ".".join(map(str, problem["loc"]))
        what = problem["msg"].removeprefix("Value error, ").replace("Field required", "is missing; add it")
        problems.append(f"{where}: {what}" if where else what)
    return "; ".join(problems)
