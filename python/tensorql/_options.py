"""The keywords that several functions share."""

from __future__ import annotations

import datetime
import operator
import os
from collections.abc import Mapping, Sequence
from typing import Any, TypedDict

from ._encode import Encoder, renamed
from ._line import Outbox

Location = str | os.PathLike[str]


class StorageOptions(TypedDict, total=False):
    """How to reach storage. They also hold for the datasets that queries name in FROM."""

    anonymous: bool  # send no credentials to S3
    profile: str | None  # this, region and endpoint take the place of what the AWS environment and files say
    region: str | None
    endpoint: str | None
    cache_dir: Location | None  # a folder in which to keep what is read of remote datasets
    cache_size: int | None  # its limit in bytes
    allow_links: Sequence[Location]  # the folders and URL prefixes under which links are followed


class ReadOptions(TypedDict, total=False):
    seed: int | None  # fixes RANDOM() and SAMPLE BY
    threads: int | None
    memory_budget: int | None  # in bytes
    temp_dir: Location | None


class QueryOptions(ReadOptions, total=False):
    message: str | None  # of an edit's commit
    read_only: bool  # refuse edits


class AllOptions(StorageOptions, QueryOptions, total=False):
    pass


def absolute(location: Location) -> str:
    """A location that means the same after a change of directory, and in another process."""
    text = os.path.expanduser(os.fsdecode(location))
    if "://" in text or not text or os.path.isabs(text):
        return text
    return os.path.join(os.getcwd(), text)


def check_keywords(given: Mapping[str, Any], known: Any) -> None:
    for name in given:
        if name not in known.__annotations__:
            raise TypeError(f"unknown keyword {name!r}; the options are {', '.join(known.__annotations__)}")


def part_storage(given: Mapping[str, Any], known: Any) -> tuple[dict[str, Any], Any]:
    """Returns the storage options and the others."""
    check_keywords(given, known)
    storage = {name: value for name, value in given.items() if name in StorageOptions.__annotations__}
    return storage, {name: value for name, value in given.items() if name not in storage}


def options_to_wire(given: Mapping[str, Any], known: Any) -> dict[str, Any]:
    check_keywords(given, known)
    wire = {}
    for name, value in given.items():
        if value is None:
            continue
        if name in ("cache_dir", "temp_dir"):
            value = absolute(value)
        elif name == "allow_links":
            value = [absolute(prefix) for prefix in ([value] if isinstance(value, str | os.PathLike) else value)]
        elif name in ("cache_size", "seed", "threads", "memory_budget"):
            value = whole(name, value, 0, bits=64)
        wire[name.title().replace("_", "")] = value
    return wire


def whole(name: str, value: Any, least: int, bits: int = 62) -> int:
    try:
        number = operator.index(value)
    except TypeError:
        raise TypeError(f"{name} must be a whole number, not {value!r}") from None
    if not least <= number < 1 << bits:
        raise ValueError(f"{name} must be at least {least} and below 2**{bits}, not {number}")
    return number


def nanoseconds(span: datetime.timedelta) -> int:
    return 1000 * (span // datetime.timedelta(microseconds=1))


def query_to_wire(outbox: Outbox, text: str, params: Sequence[Any], options: Any) -> dict[str, Any]:
    if not isinstance(text, str):
        raise TypeError(f"a query is a string, not {type(text).__name__}")
    encoder, encoded = Encoder(outbox), []
    try:
        for param in params:
            encoded.append(encoder.value(param))
    except (TypeError, ValueError) as e:
        raise renamed(e, f"parameter {len(encoded) + 1}") from None
    return {"Text": text, "Params": encoded, "Options": options_to_wire(options, QueryOptions)}
