"""A YAML file as plain values, read as its author meant it and within limits."""

import re
from pathlib import Path
from typing import Any, ClassVar

import yaml

from oceancarbon.errors import InputError
from oceancarbon.readers.files import decode, naming

MAX_BYTES = 1_000_000
MAX_DEPTH = 32
MAX_VALUES = 20_000
"""Keys, values and sections, counted again wherever an alias repeats them."""

# YAML 1.1 would read `no` as false, `010` as 8, `1:30` as 90 and `1e-3` as text.
_PLAIN_TYPES = {
    "null": "~|null|Null|NULL|",
    "bool": "true|True|TRUE|false|False|FALSE",
    "int": "[-+]?(0|[1-9][0-9]{0,29})",
    "float": r"[-+]?(([0-9]+\.[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?|[0-9]+[eE][-+]?[0-9]+)",
    "merge": "<<",
}
_REMEDIES = {
    "escape": "Write a Windows path with / between folders, or in 'single quotes'",
    r"'\t'": "Some lines are indented by tabs and others by spaces; use spaces",
    "'`'": "Delete the lines of ```",
    "another document": "Delete this ---",
}


def read_yaml(path: Path) -> Any:
    with naming(path), path.open("rb") as file:
        if len(data := file.read(MAX_BYTES + 1)) > MAX_BYTES:
            raise InputError(f"it is over {MAX_BYTES:,} bytes; give the job's YAML configuration")
        text = _with_plain_spaces(decode(data))
    try:
        return yaml.load(text, _Loader)
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        remedies = [remedy for sign, remedy in _REMEDIES.items() if sign in str(error.problem)]
        remedy = error.note or next(iter(remedies), "Write `key: value`, indented by spaces")
        raise InputError(f"{path}{line}: {error.problem}. {remedy}.") from None
    except (yaml.YAMLError, ValueError, OverflowError) as error:
        raise InputError(f"{path} is not a YAML configuration: {error}") from None


def _with_plain_spaces(text: str) -> str:
    """Tabs may indent only a file that spaces do not, since their width is anyone's guess."""
    text = text.replace("\xa0", " ")
    indents = "".join(re.findall(r"(?m)^[ \t]++(?=[^#\n])", text))
    if {" ", "\t"} <= set(indents):
        return re.sub(r"(?m)(^[ \t]++(?=[^#\n]))|\t", lambda found: found[1] or " ", text)
    return text.replace("\t", " " * 4)


def _refusal(problem: str, remedy: str, place: Any) -> yaml.MarkedYAMLError:
    return yaml.MarkedYAMLError(problem=problem, problem_mark=place.start_mark, note=remedy)


class _Loader(yaml.SafeLoader):
    yaml_implicit_resolvers: ClassVar[dict[Any, Any]] = {  # type: ignore[misc]
        None: [(f"tag:yaml.org,2002:{name}", re.compile(f"({form})$")) for name, form in _PLAIN_TYPES.items()]
    }

    def __init__(self, text: str) -> None:
        super().__init__(text)
        self._depth = self._values = 0
        self._sizes: dict[str, int] = {}

    def compose_node(self, parent: Any, index: Any) -> Any:
        event, before = self.peek_event(), self._values
        is_alias = isinstance(event, yaml.AliasEvent)
        if getattr(event, "tag", None):
            raise _refusal(f"the tag {event.tag} has no meaning here", "Delete it", event)
        if is_alias and event.anchor not in self._sizes:
            raise _refusal(
                f"*{event.anchor} names nothing above it", "Put a pattern of files in quotes", event
            )
        self._values += self._sizes[event.anchor] if is_alias else 1
        if self._values > MAX_VALUES:
            raise _refusal(f"it holds more than the limit of {MAX_VALUES:,} values", "Shorten it", event)
        if self._depth >= MAX_DEPTH:
            raise _refusal(f"it is nested deeper than the limit of {MAX_DEPTH}", "Flatten it", event)
        self._depth += 1
        node = super().compose_node(parent, index)
        self._depth -= 1
        if event.anchor and not is_alias:
            self._sizes[event.anchor] = self._values - before
        return node

    def compose_mapping_node(self, anchor: Any) -> Any:
        """YAML would let a repeated key silently replace the first."""
        node, seen = super().compose_mapping_node(anchor), set()
        for key in (key for key, _ in node.value if isinstance(key, yaml.ScalarNode)):
            if key.value in seen:
                raise _refusal(f"{key.value!r} is given twice", "Keep one", key)
            seen.add(key.value)
        return node
