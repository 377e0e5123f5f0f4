"""What all flows share: Prefect stores and shows their parameters, so none may hold a secret."""

import inspect
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Any, ParamSpec, TypeVar, cast

from prefect import Flow
from pydantic import GetJsonSchemaHandler
from pydantic_core import CoreSchema, to_jsonable_python

from oceancarbon.errors import InputError

Arguments = ParamSpec("Arguments")
Returned = TypeVar("Returned")

_SECRET_IN_URL = r"://([^/\s]*@|[^/\s:]*:(?!\d{2,5}/)\S*@|\S*\?)|^[^/\s:@]*:(?!//)\S*@"
"""What `redact` drops, and `user:password@host`, in a form that JSON Schema takes."""
_REMEDY = "a URL with a password or query; put secrets in the environment, or in a catalog as {env(NAME)}"


def refuse_secrets(name: str, value: object) -> None:
    """`value` is JSON-like. The message says where the URL is, and shows none of it."""
    if isinstance(value, str) and re.search(_SECRET_IN_URL, value):
        raise InputError(f"{name} is {_REMEDY}.")
    if isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            refuse_secrets(f"{name}.{key}", item)


@dataclass(frozen=True)
class _WithoutSecrets:
    """`refuse_secrets` as JSON Schema, by which the server turns down a run before it stores anything."""

    parameter: str

    def __get_pydantic_json_schema__(self, core: CoreSchema, handler: GetJsonSchemaHandler) -> dict[str, Any]:
        itself = {"$dynamicRef": f"#/properties/{self.parameter}/not"}  # Pydantic would chase a plain $ref.
        holds_secret = [
            {"type": "string", "pattern": _SECRET_IN_URL},
            {"type": "array", "contains": itself},
            {"type": "object", "not": {"additionalProperties": {"not": itself}}},
        ]
        schema = handler(core)
        for model in cast(Any, handler).generate_json_schema.definitions.values():
            # On deploying, Prefect drops every key `required` from the schema, even a setting of that name.
            if setting := model.get("properties", {}).get("required"):
                model["patternProperties"] = {"^required$": setting}
        return schema | {"not": {"description": _REMEDY, "anyOf": holds_secret}}


class _JobFlow(Flow[Arguments, Returned]):
    def __init__(self, function: Callable[Arguments, Returned], name: str) -> None:
        super().__init__(function, name=name, persist_result=False)
        plain = inspect.signature(function, eval_str=True)
        # A deployment's schema comes from this.
        self.__signature__ = plain.replace(
            parameters=[
                given.replace(annotation=Annotated[given.annotation, _WithoutSecrets(given.name)])
                for given in plain.parameters.values()
            ]
        )

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        for name, value in [*zip(self.__signature__.parameters, args, strict=False), *kwargs.items()]:
            refuse_secrets(name, to_jsonable_python(value, fallback=str))
        return super().__call__(*args, **kwargs)


def job_flow(name: str) -> Callable[[Callable[Arguments, Returned]], Flow[Arguments, Returned]]:
    """A Prefect flow whose first parameter is the job's configuration."""
    return lambda function: _JobFlow(function, name)
