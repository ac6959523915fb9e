"""A packet's files, read a piece at a time and within the limits of docs/packets.md."""

import hashlib
import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path

from ._findings import Damage

MIB = 2**20
CHUNK = MIB // 4
MAX_ENTRIES = 1000
MAX_UNPACKED_BYTES = 32 * 1024 * MIB


def over_limit(message: str, file: str | None = None) -> Damage:
    return Damage("limit-exceeded", message, file)


def check_limits(entries: int, size: int) -> None:
    if entries > MAX_ENTRIES:
        raise over_limit(f"There are over {MAX_ENTRIES} files and folders.")
    if size > MAX_UNPACKED_BYTES:
        raise over_limit(f"The files hold {size} bytes; the limit is {MAX_UNPACKED_BYTES}.")


@dataclass
class File:
    path: str
    size: int
    chunks: Callable[[], Iterator[bytes]]

    @cached_property
    def digest(self) -> str:
        state = hashlib.sha256()
        for chunk in self.chunks():
            state.update(chunk)
        return state.hexdigest()

    def text(self, limit: int = MIB) -> str:
        if self.size > limit:
            raise over_limit(f"{self.path} holds {self.size} bytes; the limit is {limit}.", self.path)
        return b"".join(self.chunks()).decode()

    def lines(self, limit: int = MIB) -> Iterator[bytes]:
        """Yields each line without its line feed. A carriage return is part of its line."""
        line = bytearray()
        for chunk in self.chunks():
            for at, piece in enumerate(chunk.split(b"\n")):
                if at > 0:
                    yield bytes(line)
                    line.clear()
                line += piece
                if len(line) > limit:
                    raise over_limit(f"{self.path} has a line of over {limit} bytes.", self.path)
        if line:
            raise Damage("file-malformed", f"{self.path} ends in the middle of a line.", self.path)


@dataclass
class Listing:
    files: dict[str, File] = field(default_factory=dict)
    folders: list[str] = field(default_factory=list)


def _chunks_of(path: str) -> Iterator[bytes]:
    with open(path, "rb") as handle:
        yield from iter(partial(handle.read, CHUNK), b"")


def list_folder(root: Path) -> Listing:
    listing, waiting, size = Listing(), [""], 0
    while waiting:
        prefix = waiting.pop()
        with os.scandir(root / prefix) as entries:
            for entry in entries:
                path = prefix + entry.name
                if entry.is_dir(follow_symlinks=False):
                    listing.folders.append(path)
                    waiting.append(f"{path}/")
                elif entry.is_file(follow_symlinks=False):
                    listing.files[path] = File(path, entry.stat().st_size, partial(_chunks_of, entry.path))
                    size += entry.stat().st_size
                else:
                    raise Damage("entry-unsafe", f"{path} is a link or a device, not a plain file.", path)
                check_limits(len(listing.files) + len(listing.folders), size)
    return listing
