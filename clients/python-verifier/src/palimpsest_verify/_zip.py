"""Reads a zip that any program would unpack to the same files, and refuses every other.

`zipfile` lists the entries. It would pass over data between them and after a file's stated end, so their
bytes are read here. Section numbers are those of PKWARE's APPNOTE.
"""

import os
import stat
import struct
import zipfile
import zlib
from collections.abc import Iterator
from functools import partial
from pathlib import Path, PureWindowsPath

from ._files import CHUNK, MAX_ENTRIES, MIB, File, Listing, check_limits, over_limit
from ._findings import Damage

MAX_PATH_BYTES = 1024
MAX_DIRECTORY_BYTES = 4 * MIB
MAX_RATIO, RATIO_APPLIES_FROM = 300, 64 * MIB
# Another entry's header would not fit in the descriptor that may follow a file's data (4.3.9).
MAX_DESCRIPTOR_BYTES = 24
END_BYTES, ZIP64_END_BYTES = 22, 98
UNICODE_PATH = 0x7075
ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, struct.error, ValueError, NotImplementedError, OverflowError)


def list_zip(path: Path) -> Listing:
    try:
        return _list(path)
    except ZIP_ERRORS as error:
        raise Damage("zip-damaged", f"The zip cannot be read: {error}.") from error


def _list(path: Path) -> Listing:
    size = path.stat().st_size
    directory_start, count = _find_directory(path, size)
    with zipfile.ZipFile(path) as archive:
        entries = sorted(archive.infolist(), key=lambda entry: entry.header_offset)
    if len(entries) != count:
        raise ValueError("its directory has another number of entries than it says")
    unpacked = sum(entry.file_size for entry in entries)
    check_limits(len(entries), unpacked)
    if unpacked > max(RATIO_APPLIES_FROM, size * MAX_RATIO):
        raise over_limit(f"The zip's {size} bytes would unpack to over {MAX_RATIO} times as many.")

    listing, names, end = Listing(), set(), 0
    for entry in entries:
        name = _safe_name(entry)
        if name in names:
            raise Damage("entry-duplicate", f"The zip holds {name} twice.", name)
        names.add(name)
        _check_follows(entry.header_offset, end)
        start = _data_start(path, entry)
        end = start + entry.compress_size
        # Deflating nothing gives two bytes.
        if name.endswith("/") and entry.compress_size <= 2:
            listing.folders.append(name.removesuffix("/"))
        else:
            listing.files[name] = File(name, entry.file_size, partial(_unpack, path, entry, start))
    _check_follows(directory_start, end)
    return listing


def _read(path: Path, start: int, length: int) -> Iterator[bytes]:
    with path.open("rb") as handle:
        handle.seek(start)
        while chunk := handle.read(min(length, CHUNK)):
            length -= len(chunk)
            yield chunk


def _find_directory(path: Path, size: int) -> tuple[int, int]:
    """Returns the directory's start and its number of entries, from the end records (4.3.14 to 4.3.16).

    They are checked first, since `zipfile` reads the whole directory into memory.
    """
    tail = b"".join(_read(path, max(size - ZIP64_END_BYTES, 0), ZIP64_END_BYTES))
    if len(tail) < END_BYTES or not tail[-END_BYTES:].startswith(b"PK\5\6") or tail[-2:] != b"\0\0":
        raise ValueError("it is no zip, is cut short, or ends in a comment or other data")
    stated = struct.unpack("<HLL", tail[-12:-2])
    count, length, start = stated
    end = size - END_BYTES
    if tail[-END_BYTES - 20 :].startswith(b"PK\6\7"):
        mark, count, length, start = struct.unpack_from("<4s28xQQQ", tail)
        end = size - ZIP64_END_BYTES
        pairs = zip(stated, (count, length, start), (0xFFFF, 0xFFFFFFFF, 0xFFFFFFFF), strict=True)
        if mark != b"PK\6\6" or any(short not in (long, unset) for short, long, unset in pairs):
            raise ValueError("its end records disagree")
    if start + length != end:
        raise ValueError("its directory is not where it says")
    if count > MAX_ENTRIES or length > MAX_DIRECTORY_BYTES:
        raise over_limit(f"The zip's directory lists over {MAX_ENTRIES} entries, or is too long.")
    return start, count


def _check_follows(start: int, end: int) -> None:
    if not 0 <= start - end <= (MAX_DESCRIPTOR_BYTES if end else 0):
        raise ValueError("it holds data that its directory does not list, or entries that overlap")


def _raw_name(entry: zipfile.ZipInfo) -> bytes:
    return entry.orig_filename.encode("utf-8" if entry.flag_bits & 0x800 else "cp437")


def _safe_name(entry: zipfile.ZipInfo) -> str:
    name, extra = entry.orig_filename.replace("\\", "/"), entry.extra
    if len(_raw_name(entry)) > MAX_PATH_BYTES:
        raise over_limit(f"An entry's path is over {MAX_PATH_BYTES} bytes long.")
    if PureWindowsPath(name).anchor or os.pardir in name.split("/") or "\0" in name:
        raise Damage("entry-unsafe", f"The entry {name} would unpack outside its folder.", name)
    if stat.S_ISLNK(entry.external_attr >> 16):
        raise Damage("entry-unsafe", f"The entry {name} is a link.", name)
    while len(extra) >= 4:
        kind, length = struct.unpack_from("<HH", extra)
        if kind == UNICODE_PATH and name.isascii() and extra[9 : 4 + length] != _raw_name(entry):
            raise Damage("entry-unsafe", f"The entry {name} has a second name.", name)
        extra = extra[4 + length :]
    return name


def _data_start(path: Path, entry: zipfile.ZipInfo) -> int:
    """Checks an entry's own header (4.3.7) against the directory's."""
    name = _raw_name(entry)
    header = b"".join(_read(path, entry.header_offset, 30 + len(name)))
    mark, method, name_length, extra_length = struct.unpack_from("<4s4xH16xHH", header)
    if (mark, method, name_length, header[30:]) != (b"PK\3\4", entry.compress_type, len(name), name):
        raise ValueError(f"its directory does not match its data at {entry.filename}")
    if entry.comment:
        raise ValueError(f"{entry.filename} has a comment that no one signed")
    return int(entry.header_offset + len(header) + extra_length)


def _inflate(chunks: Iterator[bytes]) -> Iterator[bytes]:
    inflater = zlib.decompressobj(-zlib.MAX_WBITS)
    for chunk in chunks:
        while chunk and not inflater.eof:
            yield inflater.decompress(chunk, CHUNK)
            chunk = inflater.unconsumed_tail
        if chunk or inflater.unused_data:
            raise ValueError("other data follows it")
    yield inflater.flush()
    if not inflater.eof:
        raise ValueError("it is cut short")


def _unpack(path: Path, entry: zipfile.ZipInfo, start: int) -> Iterator[bytes]:
    size = checksum = 0
    try:
        if entry.flag_bits & 1 or entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise ValueError("it is encrypted, or compressed with something other than deflate")
        raw = _read(path, start, entry.compress_size)
        for chunk in _inflate(raw) if entry.compress_type == zipfile.ZIP_DEFLATED else raw:
            size += len(chunk)
            if size > entry.file_size:
                raise ValueError("it is larger than the zip says")
            checksum = zlib.crc32(chunk, checksum)
            yield chunk
        if (size, checksum) != (entry.file_size, entry.CRC):
            raise ValueError("its checksum is wrong")
    except ZIP_ERRORS as error:
        raise Damage("zip-damaged", f"{entry.filename} cannot be read: {error}.", entry.filename) from error
