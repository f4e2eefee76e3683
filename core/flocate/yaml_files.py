"""Settings files, read strictly and within limits."""

import re
from pathlib import Path
from typing import Any, TypeVar

import yaml

from flocate.errors import FlocateError
from flocate.records import from_plain

T = TypeVar("T")

# The largest real file, a recipe or a profile, is under a hundred lines.
MAX_BYTES = 256 * 1024
MAX_DEPTH = 20
MAX_VALUES = 10_000  # with aliases written out

# Pasted from a web page, it looks like indentation or the space after a key, and is neither.
_NO_BREAK_SPACE = re.compile(rb"(?m)^ *(?:-|[\w-]+:)?\xc2\xa0")


def load(path: Path, kind: type[T]) -> T:
    """The file as the dataclass `kind`. An empty file gives the defaults."""
    return from_plain(read(path), kind, str(path))


def read(path: Path) -> dict[str, Any]:
    """The file as plain data, for callers that merge several before `records.from_plain`."""
    with path.open("rb") as file:
        return parse(file.read(MAX_BYTES + 1), str(path))


def parse(content: bytes, source: str) -> dict[str, Any]:
    """`source` names where the content came from, for errors."""
    if len(content) > MAX_BYTES:
        raise FlocateError(
            f"{source} is over {MAX_BYTES // 1024} KiB. Check that it is a YAML file."
        )
    if pasted := _NO_BREAK_SPACE.search(content):
        number = content.count(b"\n", 0, pasted.end()) + 1
        raise FlocateError(f"{source}, line {number}: there is a no-break space. Type a plain one.")
    try:
        data = yaml.load(content, _Loader)
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        remedy = (
            "Use spaces, not tabs" if "\\t" in str(error.problem) else "Correct it and try again"
        )
        raise FlocateError(f"{source}{line}: {error.problem}. {remedy}.") from None
    except yaml.YAMLError:
        raise FlocateError(f"{source} is not UTF-8 text. Save it as UTF-8.") from None
    if not isinstance(data, dict | None):
        raise FlocateError(f"{source} holds no settings. Write them as `key: value` lines.")
    return data or {}


class _Loader(yaml.SafeLoader):
    """Numbers follow YAML 1.2: `1e-5` is one, `010` is ten, and `12:30` and dates are text."""

    yaml_implicit_resolvers: dict[Any, Any] = {}  # noqa: RUF012

    def __init__(self, content: bytes) -> None:
        super().__init__(content)
        self._depth = self._values = 0
        self._sizes: dict[yaml.Node, tuple[int, int]] = {}  # finished node -> (values, height)

    def compose_node(self, parent: yaml.Node | None, index: Any) -> yaml.Node:
        event, before = self.peek_event(), self._values  # type: ignore[no-untyped-call]
        self._depth += 1
        if self._depth > MAX_DEPTH:
            raise _problem(f"nested more than {MAX_DEPTH} deep", event)
        node = super().compose_node(parent, index)
        self._depth -= 1
        if not isinstance(event, yaml.AliasEvent):
            self._values += 1
            height = max((self._sizes[child][1] for child in _children(node)), default=0)
            self._sizes[node] = (self._values - before, height + 1)
            _refuse_repeated_keys(node)
        elif node not in self._sizes or self._depth + self._sizes[node][1] > MAX_DEPTH:
            raise _problem(f"an alias nests more than {MAX_DEPTH} deep", event)
        else:
            self._values += self._sizes[node][0]
        if self._values > MAX_VALUES:
            raise _problem(f"more than {MAX_VALUES:,} values", event)
        return node

    def construct_object(self, node: yaml.Node, deep: bool = False) -> Any:
        try:
            if node.tag == _TAG + "int" and isinstance(node.value, str):
                return int(node.value)
            return super().construct_object(node, deep)
        except (ValueError, LookupError, AttributeError, TypeError):
            raise _problem("the value does not fit its type", node) from None


def _children(node: yaml.Node) -> list[yaml.Node]:
    if isinstance(node, yaml.MappingNode):
        return [child for pair in node.value for child in pair]
    return node.value if isinstance(node, yaml.SequenceNode) else []


def _refuse_repeated_keys(node: yaml.Node) -> None:
    seen = set()
    for key, _ in node.value if isinstance(node, yaml.MappingNode) else ():
        if not isinstance(key, yaml.ScalarNode):
            raise _problem("a key must be plain text", key)
        if key.value in seen:
            raise _problem(f"the key {key.value[:60]!r} is given twice", key)
        seen.add(key.value)


def _problem(text: str, at: Any) -> yaml.MarkedYAMLError:
    return yaml.MarkedYAMLError(problem=text, problem_mark=at.start_mark)


_TAG = "tag:yaml.org,2002:"
for _name, _pattern in {
    "null": r"~|null|Null|NULL|",
    "bool": r"(?i:true|false|yes|no|on|off)",
    "int": r"[-+]?[0-9]+",
    "float": r"[-+]?(\.[0-9]+|[0-9]+(\.[0-9]*)?)([eE][-+]?[0-9]+)?|[-+]?\.inf",
    "merge": r"<<",
}.items():
    _Loader.add_implicit_resolver(_TAG + _name, re.compile(f"(?:{_pattern})$"), None)
