"""What the person who verifies has got from somewhere other than the packet."""

import re
from collections.abc import Iterable

from ._notes import LEDGER_KEY, WITNESS_KEY, Checkpoint, Key
from ._passkeys import grouped

MAX_WITNESSES = 32


def _keys(text: str | None, kind: int, option: str) -> list[Key]:
    try:
        return [] if text is None else [Key.parse(each, kind) for each in text.split() or [""]]
    except ValueError:
        message = f"{option} is cut short, mistyped or of another kind. It has the form NAME+ID+KEY."
        raise ValueError(message) from None


def _checkpoint(text: str) -> Checkpoint:
    try:
        # The signature covers line ends, which mail and editors change.
        return Checkpoint.parse("".join(f"{line.strip()}\n" for line in text.strip().splitlines()))
    except ValueError:
        raise ValueError("--since is not what `palimpsest checkpoint` prints.") from None


def _fingerprint(text: str) -> str:
    digits = re.sub(r"[\s:-]", "", text).lower()
    if not re.fullmatch("[0-9a-f]{64}", digits):
        raise ValueError("--passkey must be a passkey's fingerprint, which has 64 hex digits.")
    return grouped(digits)


class Trust:
    """Takes several keys as one text, with white space between them. Raises ValueError for bad input."""

    def __init__(
        self,
        *,
        key: str | None = None,
        since: str | None = None,
        witnesses: str | None = None,
        quorum: int | None = None,
        passkeys: Iterable[str] = (),
        only_passkeys: bool = False,
    ) -> None:
        self.passkeys, self.only_passkeys = set(map(_fingerprint, passkeys)), only_passkeys
        if only_passkeys and not self.passkeys:
            raise ValueError("--only-passkeys needs at least one --passkey.")
        self.keys = _keys(key, LEDGER_KEY, "--key")
        self.since = None if since is None else _checkpoint(since)
        self.witnesses = _keys(witnesses, WITNESS_KEY, "--witness")
        count = len(self.witnesses)
        self.quorum = count if quorum is None else quorum
        if count > MAX_WITNESSES:
            raise ValueError(f"--witness names over {MAX_WITNESSES} witnesses.")
        # A cosignature does not cover its witness's name, so one key under two names is one witness.
        if len({each.public for each in self.witnesses}) < count:
            raise ValueError("--witness names the same key twice.")
        if quorum is not None and not 1 <= quorum <= count:
            raise ValueError(f"--quorum must be from 1 to the number of witnesses given, which is {count}.")
