"""JSON text, in which a float that is not finite is an object such as {"float": "nan"}.

This uses the standard library because msgspec's JSON codec writes such floats as null, and
rejects the lone surrogates with which Python represents a file name that is not UTF-8.
"""

import json
import math
from typing import Any

_ENCODER = json.JSONEncoder(separators=(",", ":"), allow_nan=False, check_circular=False)


def format_json(value: Any) -> str:
    """Return `value`, which consists of built-in types, as one line of ASCII JSON."""
    try:
        return _ENCODER.encode(value)
    except ValueError:  # few records have a non-finite float, so only those are traversed
        return _ENCODER.encode(_wrap_non_finite(value))


def parse_json(text: bytes | str) -> Any:
    """Return the built-in value that `text` represents. The inverse of `format_json`."""
    # Each call of the hook also lets other threads take the GIL.
    return json.loads(text, object_hook=_unwrap_non_finite)


def _wrap_non_finite(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _wrap_non_finite(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_wrap_non_finite(item) for item in value]
    if isinstance(value, float) and not math.isfinite(value):
        return {"float": str(value)}
    return value


def _unwrap_non_finite(json_object: dict[str, Any]) -> Any:
    return float(json_object["float"]) if "float" in json_object else json_object
