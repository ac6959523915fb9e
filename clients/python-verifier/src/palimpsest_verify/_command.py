"""The `palimpsest-verify` command."""

import argparse
import codecs
import json
import os
import re
import sys
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from typing import Any

from ._files import MIB
from ._result import Result
from ._trust import Trust
from ._verify import verify


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="palimpsest-verify",
        description="Checks a Palimpsest audit packet offline.",
        epilog="Keys and checkpoints are given as text or as files. Get them from somewhere other than the "
        "packet. It exits 0 if nothing was found, 1 if something was, and 2 if nothing was checked.",
    )
    add = parser.add_argument
    add("packet", help="its zip, or the folder that it unpacks to")
    add("--key", action="append", metavar="VKEY", help="a key of the ledger to trust")
    add("--since", metavar="CHECKPOINT", help="an earlier checkpoint that the log must extend")
    add("--witness", action="append", metavar="VKEY", help="a witness's key; repeat it for several")
    add("--quorum", type=int, metavar="N", help="how many of them must have cosigned (default: all)")
    add(
        "--passkey",
        action="append",
        default=[],
        metavar="FINGERPRINT",
        help="a signer's; repeat it for several",
    )
    add("--only-passkeys", action="store_true", help="fail any signature that is not by one of them")
    add("--json", action="store_true", help="print the result as JSON")
    return parser


def _text_of(given: str) -> str:
    """Returns a file's text, or the argument itself if it has a key's plus sign or a checkpoint's lines."""
    if not os.path.exists(given) and re.search("[+\n]", given):
        return given
    with open(given, "rb") as file:
        data = file.read(MIB + 1)
    if len(data) > MIB:
        raise ValueError(f"{given} is too large to hold keys or a checkpoint.")
    # Windows PowerShell redirects output as UTF-16.
    is_utf16 = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    return data.decode("utf-16" if is_utf16 else "utf-8-sig", errors="replace")


def _joined(given: list[str] | None) -> str | None:
    return None if given is None else "\n".join(map(_text_of, given))


def _as_json(fields: list[tuple[str, Any]]) -> dict[str, Any]:
    """Names the members as `palimpsest verify --json` does."""
    return {
        re.sub("_(.)", lambda m: m[1].upper(), name): value for name, value in fields if value is not None
    }


def _report(result: Result, name: str) -> Iterator[str]:
    if result.trusted:
        yield f"VERIFIED: {name} is intact, and signed by the key that you gave or its successor."
    elif result.ok:
        yield f"CONSISTENT, SIGNER NOT CHECKED: {name} agrees with itself, but anyone could have made it."
    else:
        yield f"FAILED: {name} did not verify."
    yield from (f"  [{each.code}] {each.message}" for each in result.findings)
    yield from (f"NOTICE [{each.code}] {each.message}" for each in result.notices)
    yield ""
    if (ledger := result.ledger) and (packet := result.packet):
        if ledger.sample:
            yield "This is sample data."
        if ledger.development:
            yield "This is a development ledger: people may approve their own work."
        yield f"Ledger   {ledger.origin}, at {ledger.size} events"
        redacted = ", redacted" if packet.redacted else ""
        yield f"Packet   {packet.id}, scope {packet.scope}, {packet.exported_at}{redacted}"
    events, withheld, erased, missing = asdict(result.counts).values()
    yield f"Checked  {events} events (content: {withheld} withheld, {erased} erased, {missing} missing)"
    if result.ok and result.results_checked:
        flags = ", ".join(f"{count} {flag}" for flag, count in result.attention.items())
        yield f"Results  worked out again from the events; flags that need attention: {flags or 'none'}"
    for signature in result.signatures:
        whose = "that you gave" if signature.trusted else f"that you did not give, {signature.fingerprint}"
        how = f"is by a passkey {whose}" if signature.fingerprint else "is the ledger's word"
        yield f"Signed   {signature} {how}"
    for each in result.witnessed or []:
        yield f"Witness  {each.witness} cosigned {each.size} events, with the export, at {each.time}"
    yield ""
    yield "Not established:"
    yield from (f"  - {limit}" for limit in result.not_established)


def _printable(line: str) -> str:
    """A packet's own words must not start a line of the report, or steer the terminal."""
    escaped = "".join(each if each.isprintable() else ascii(each)[1:-1] for each in line)
    return escaped.encode(sys.stdout.encoding, "backslashreplace").decode(sys.stdout.encoding)


def main(arguments: Sequence[str] | None = None) -> int:
    parser = _parser()
    given = parser.parse_args(arguments)
    try:
        since = None if given.since is None else _text_of(given.since)
        trust = Trust(
            key=_joined(given.key),
            since=since,
            witnesses=_joined(given.witness),
            quorum=given.quorum,
            passkeys=given.passkey,
            only_passkeys=given.only_passkeys,
        )
        result = verify(given.packet, trust)
    except OSError as error:
        parser.exit(2, f"error: {error.filename or given.packet} cannot be read: {error.strerror}.\n")
    except MemoryError:
        parser.exit(2, "error: The packet was not checked, since memory ran out.\n")
    except ValueError as error:
        parser.exit(2, f"error: {error}\n")
    if given.json:
        print(json.dumps(asdict(result, dict_factory=_as_json), indent=2))
    else:
        print("\n".join(map(_printable, _report(result, given.packet))))
    return 0 if result.ok else 1
