"""Numbers and date-times from text, as people and spreadsheets write them."""

import re
from collections.abc import Callable
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from showhand.formats.recordings._field_map import Doubt, FieldMap
from showhand.formats.recordings._source import Kind
from showhand.model.errors import InvalidInput

MISSING = ["", "na", "n/a", "#n/a", "null", "none", "nan", "-", "#div/0!", "#value!", "#num!", "#ref!"]
NUMBER = re.compile(r"(?:0 days )?[-+\u2212]?[.,]?\d[-+\d.,:/eETZ ]*(?: ?UTC)?")
DECIMAL_COMMA = re.compile(r"(?!-?[1-9]\d{0,2},\d{3}$)[-\u2212]?\d+,\d+([eE].*)?")  # 1,234 could be either
_DATE = re.compile(r"(?:\d{4}[-/]\d\d[-/]\d\d|\d\d?[./]\d\d?[./]\d{4})[T ](.*)")
_TIME_OF_DAY = re.compile(r"(0 days )?\d\d?:\d\d:\d\d([.,]\d+)?")
_TO_ISO = {
    r"^(\d{4})/(\d\d)/": r"\1-\2-",
    r"^(\d\d?)\.(\d\d?)\.(\d{4})": r"\3-\2-\1",
    r"^(\d{4})-(\d)-": r"\1-0\2-",
    r"-(\d) ": r"-0\1 ",
    r" ?UTC$": "Z",
    r" ([-+]\d\d:?\d\d)$": r"\1",
    r" (\d):": r" 0\1:",
    ",": ".",
}


def kind_of(cell: str) -> Kind:
    if cell.lower() in ("open", "closed"):
        return "open or closed"
    if date := _DATE.fullmatch(cell):
        return "date" if re.search("[-+ZU]", date[1]) else "local date"
    return "number" if NUMBER.fullmatch(cell) or cell.lower() in (*MISSING, "true", "false") else "text"


def type_of(cell: str) -> Any:
    """The Arrow type of a column with this cell in it."""
    if "date" in (kind := kind_of(cell)):
        return pa.timestamp("ns", "UTC" if kind == "date" else None)
    if _TIME_OF_DAY.fullmatch(cell):
        return pa.time64("ns")
    return pa.int64() if re.fullmatch(r"[1-8]\d{18}", cell) else pa.float64()  # a float cannot hold so many digits


def parse(
    name: str, cells: Any, kind: Any, place: Callable[[int], str], field_map: FieldMap, *, decimal_comma: bool = False
) -> NDArray[Any]:
    """`cells` are a list or an Arrow array of text, and `kind` comes from `type_of`."""
    cells = pa.array(cells, pa.string()) if isinstance(cells, list) else cells
    tidy = pc.replace_substring(pc.utf8_trim(cells, ' \t"\u00a0'), "\u2212", "-")
    lower = pc.ascii_lower(tidy)
    for words, value in ((MISSING, pa.scalar(None, pa.string())), (["true", "open"], "1"), (["false", "closed"], "0")):
        tidy = pc.if_else(pc.is_in(lower, pa.array(words)), value, tidy)
    if of_day := pa.types.is_time(kind):
        tidy = pc.replace_substring(tidy, "0 days ", "")  # as pandas writes a duration
        tidy, kind = pc.binary_join_element_wise("1970-01-01", tidy, " "), pa.timestamp("ns")
    if pa.types.is_timestamp(kind):
        tidy = _with_day_first(name, tidy, place, field_map)
        for pattern, replacement in _TO_ISO.items():
            tidy = pc.replace_substring_regex(tidy, pattern, replacement)
    elif decimal_comma or (
        field_map.decimal is None and _shows_decimal_commas(tidy)
    ):  # beside decimal commas, 1.234 may be a thousand and more
        tidy = pc.replace_substring(
            pc.replace_substring_regex(tidy, r"^(-?[1-9]\d{0,2})\.(\d{3})$", r"\1 \2"), ",", "."
        )
    if (values := _cast(tidy, kind)) is not None:
        return (values - np.datetime64(0, "ns")) / np.timedelta64(1, "s") if of_day else values
    low, high = 0, len(tidy)  # Arrow does not say which cell failed
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (low, middle) if _cast(tidy[low:middle], kind) is None else (middle, high)
    cell = cells[low].as_py()[:40]
    if re.fullmatch(r"-?\d{1,3},\d{3}", cell.strip()) and not field_map.decimal:
        cause = f"{place(low)}: {name}: in {cell!r} the comma may mark thousands; remove those, or if it is decimal,"
        raise Doubt(cause, "decimal", ["comma"])
    advice = "; use one decimal mark and no thousands separators" if re.search(r"\d[,.\s']\d{3}", cell) else ""
    if re.search(r"\d:\d\d|\d/\d", cell):
        advice = "; write times in seconds, or like 2024-05-31T10:00:00.250"
    expected = "a date-time like the first" if pa.types.is_timestamp(kind) else "a number"
    raise InvalidInput(f"{place(low)}: {name}: expected {expected}, got {cell!r}{advice}")


def _shows_decimal_commas(cells: Any) -> bool:
    with_comma = cells.filter(pc.match_substring(cells, ","))[:1000].to_pylist()
    return any(map(DECIMAL_COMMA.fullmatch, with_comma))


def _with_day_first(name: str, cells: Any, place: Callable[[int], str], field_map: FieldMap) -> Any:
    """13/05/2024 and 5/13/2024 both as 13.5.2024."""
    slashed, order = r"^(\d\d?)/(\d\d?)/(\d{4})", field_map.date_order
    if (at := pc.index(pc.match_substring_regex(cells, slashed), True).as_py()) < 0:
        return cells
    first, second, _ = (cell := cells[at].as_py()).split("/", 2)
    if not (order := order or ("dmy" if int(first) > 12 else "mdy" if int(second) > 12 else "")):
        raise Doubt(f"{place(at)}: {name}: {cell[:40]!r} may give the day or the month first", "date_order")
    return pc.replace_substring_regex(cells, slashed, r"\1.\2.\3" if order == "dmy" else r"\2.\1.\3")


def _cast(cells: Any, kind: Any) -> NDArray[Any] | None:
    try:
        values: NDArray[Any] = cells.cast(kind).to_numpy(zero_copy_only=False)
    except pa.ArrowInvalid:
        return None
    return values
