"""A YAML file whose errors name the file, the line and the key."""

from collections.abc import Iterator
from contextlib import contextmanager
from difflib import get_close_matches
from pathlib import Path
from typing import Any, TypeVar

import yaml
from pydantic import BaseModel, ConfigDict, ValidationError

from showhand.model.errors import InvalidInput

MAX_BYTES = 1_000_000
_MAX_VALUES, _MAX_DEPTH = 200_000, 20
Keys = tuple[str | int, ...]


class Entry(BaseModel):
    """The base of every schema: a misspelt key is an error."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, frozen=True)


E = TypeVar("E", bound=Entry)


class _Located(InvalidInput):
    pass


class Document:
    """Every scalar is read as text and converted by the schema, so `on`, `no` and `1e-3` mean what they say."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._lines: dict[Keys, int] = {(): 1}
        try:
            with path.open("rb") as file:
                if len(content := file.read(MAX_BYTES + 1)) > MAX_BYTES:
                    raise InvalidInput(f"{path}: larger than {MAX_BYTES:,} bytes")
            root = yaml.compose(content, yaml.BaseLoader)
        except OSError as error:
            raise InvalidInput(f"{path}: {error.strerror}") from None
        except yaml.MarkedYAMLError as error:
            line = f":{error.problem_mark.line + 1}" if error.problem_mark else ""
            begun = f" ({error.context}, from line {error.context_mark.line + 1})" if error.context_mark else ""
            raise InvalidInput(f"{path}{line}: not YAML: {error.problem}{begun}") from None
        except (yaml.YAMLError, RecursionError):
            raise InvalidInput(f"{path}: not YAML text in UTF-8") from None
        if not isinstance(root, yaml.MappingNode):
            raise InvalidInput(f"{path}:1: expected YAML keys and values, such as 'objects:'")
        self.data: dict[str, Any] = self._plain(root, ())

    def parse(self, schema: type[E], *keys: str) -> E:
        """The whole document, or the part under `keys`."""
        part: Any = self.data
        for key in keys:
            part = part[key]
        try:
            return schema.model_validate(part)
        except ValidationError as failure:
            # A misspelt key also shows as a missing one, and the spelling is the cause.
            error = min(failure.errors(), key=lambda error: error["type"] != "extra_forbidden")
            where, problem = (*keys, *error["loc"]), error["msg"].removeprefix("Value error, ")
            if error["type"] == "extra_forbidden":
                known = {name for entry in Entry.__subclasses__() for name in entry.model_fields} - {where[-1]}
                nearest = get_close_matches(str(where[-1]), known, n=1)
                problem = "unknown key" + (f"; did you mean {nearest[0]!r}?" if nearest else "")
            elif error["type"] in ("model_type", "dict_type"):
                problem = "expected keys and values"
            elif isinstance(error["input"], str):
                problem += f", got {error['input'][:40]!r}"
            raise self._error(where, problem[0].lower() + problem[1:]) from None

    @contextmanager
    def at(self, *keys: str | int) -> Iterator[None]:
        """Gives an error raised in the block this place in the file."""
        try:
            yield
        except _Located:
            raise
        except InvalidInput as error:
            raise self._error(keys, str(error)) from None

    def _error(self, keys: Keys, problem: str) -> InvalidInput:
        line = next(self._lines[keys[:k]] for k in range(len(keys), -1, -1) if keys[:k] in self._lines)
        place = "".join(f"[{key}]" if isinstance(key, int) else f".{key}" for key in keys if key != "[key]")
        return _Located(f"{self.path}:{line}: " + (f"{place.lstrip('.')}: " if place else "") + problem)

    def _plain(self, node: yaml.Node, keys: Keys) -> Any:
        if len(self._lines) > _MAX_VALUES or len(keys) > _MAX_DEPTH:
            raise self._error(keys[:1], "too many values, or nested too deeply")
        self._lines.setdefault(keys, node.start_mark.line + 1)
        if isinstance(node, yaml.SequenceNode):
            return [self._plain(item, (*keys, k)) for k, item in enumerate(node.value)]
        if not isinstance(node, yaml.MappingNode):
            return node.value
        entries = {}
        for key, value in node.value:
            name = key.value if isinstance(key, yaml.ScalarNode) else "?"
            self._lines[(*keys, name)] = key.start_mark.line + 1
            if name in entries:
                raise self._error((*keys, name), "given twice")
            entries[name] = self._plain(value, (*keys, name))
        return entries
