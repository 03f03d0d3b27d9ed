"""The columns of each table, and how rows become a typed pandas table."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import pandas

from .stored import Json

Schema = dict[str, str]  # each column's dtype, in order

DATE = "datetime64[ns, UTC]"
AXIS = "axis/"


def _of(dtype: str, names: str) -> Schema:
    return dict.fromkeys(names.split(), dtype)


ORIGIN = _of("string", "run side") | {"date": DATE} | _of("string", "host device pci api platform driver")
POINT = _of("string", "workload_file point quantity")
FINDINGS = {
    **_of("string", "id subject verdict"),
    **_of("Float64", "value low high"),
    **_of("string", "unit fault waiver summary remedy"),
    "key": "boolean",
    **POINT,
    **ORIGIN,
}
METRICS = {
    "id": "string",
    "repetition": "Int64",
    "value": "Float64",
    **_of("string", "unit label aspect place"),
    **_of("boolean", "gating higher_is_better"),
    **POINT,
    **ORIGIN,
}
HISTORY = {
    "date": DATE,
    **_of("string", "id verdict"),
    "value": "Float64",
    **_of("string", "unit fault"),
    "gating": "boolean",
    **_of("string", "night kind result profile confirms"),
    **_of("boolean", "complete approved pruned"),
    "device_key": "string",
    **POINT,
    **ORIGIN,
}
CHANGES = {
    **_of("string", "id subject outcome"),
    **_of("Float64", "old new ratio low high tolerance smallest_change p_value"),
    **_of("string", "unit aspect place fault waiver summary remedy"),
    **_of("boolean", "gating fails blocks_a_pass"),
    **POINT,
    **ORIGIN,
}
COUNTS = {
    **_of("string", "suite case event"),
    **_of("Int64", "trial process raw enabled_ns running_ns window socket"),
    "scale": "Float64",
    **_of("string", "unit instance scope obstacle trial_status workload_file point"),
    **ORIGIN,
}
# Text repeats from sample to sample, so it is categorical there.
SAMPLES = {
    **_of("category", "suite case kind"),
    **_of("Int64", "size event_ns host_ns"),
    "warmup": "boolean",
    "trial_status": "category",
    **_of("Int64", "trial process arm batch queue status host_begin_ns host_enqueued_ns host_end_ns"),
    **_of("UInt64", "queued submit start end complete own_begin own_end"),
    **_of("category", "timer queue_mode"),
    "graph_launches": "Int64",
    **_of("category", "workload_file point"),
    **{name: dtype.replace("string", "category") for name, dtype in ORIGIN.items()},
}
# An axis has the same name in every table, so it gives way to the columns of all.
TAKEN = {*FINDINGS, *METRICS, *HISTORY, *CHANGES, *COUNTS, *SAMPLES} - {"size"}


def column(values: Sequence[Any], dtype: str) -> Any:
    """Empty text is missing, as None is."""
    if dtype == DATE:
        return pandas.to_datetime(list(values), utc=True).astype(DATE).array
    if dtype == "category":
        return pandas.Categorical([value or None for value in values])
    if dtype == "string":
        return pandas.array([value or None for value in values], dtype=dtype)
    return pandas.array(list(values), dtype=dtype)


def _axis_column(values: Sequence[Any], text_dtype: str) -> Any:
    """Files hold an axis's values as text. They become numbers if all are, and stay distinct."""
    texts = [None if value is None else str(value) for value in values]
    distinct = {text for text in texts if text}
    for pattern, number, dtype in (
        (r"-?[0-9]{1,18}", int, "Int64"),
        (r"-?[0-9]{1,15}(\.[0-9]+)?(e[-+]?[0-9]+)?", float, "Float64"),
    ):
        if all(re.fullmatch(pattern, text) for text in distinct):
            if len({number(text) for text in distinct}) == len(distinct):
                return column([number(text) if text else None for text in texts], dtype)
    return column(texts, text_dtype)


def _field_column(values: Sequence[Any]) -> Any:
    types = {type(value) for value in values if value is not None}
    dtypes: dict[str, set[type]] = {"Float64": {int, float}, "boolean": {bool}, "string": {str}}
    for dtype, allowed in dtypes.items():
        if types <= allowed:
            return column(values, dtype)
    return pandas.Series(values, dtype=object).array


def axis_columns(rows: Sequence[Json], text_dtype: str = "string") -> dict[str, Any]:
    """From the keys `axis/NAME`. The column is NAME, unless that is taken."""
    columns = {}
    for key in dict.fromkeys(key for row in rows for key in row if key.startswith(AXIS)):
        name = key.removeprefix(AXIS)
        columns[key if name in TAKEN else name] = _axis_column([row.get(key) for row in rows], text_dtype)
    return columns


def frame_of(columns: Mapping[str, Any]) -> pandas.DataFrame:
    return pandas.DataFrame(columns, copy=False)


def table(rows: Sequence[Json], schema: Schema) -> pandas.DataFrame:
    """The schema's columns, then the axes, then whatever the rows have under `fields`."""
    columns = {name: column([row.get(name) for row in rows], dtype) for name, dtype in schema.items()}
    columns |= axis_columns(rows)
    fields = [row.get("fields", {}) for row in rows]
    for name in sorted({name for row in fields for name in row}):
        columns[f"field/{name}" if name in columns else name] = _field_column([f.get(name) for f in fields])
    return frame_of(columns)
