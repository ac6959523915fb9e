"""Step 10 of "Writing a verifier": `results.jsonl` is what the events give."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import zip_longest

from ._bag import unsupported
from ._encoding import Json
from ._files import MIB, File
from ._findings import Damage
from ._outcomes import Conversation

RESULTS = "data/results.jsonl"
VERSION = 1
MAX_LINE_BYTES = 64 * MIB
ATTENTION = {
    *("open", "ungated", "shadow", "undermined", "unreviewed", "issues-found", "check-failed"),
    *("awaits-review", "deviation", "gap", "action-in-doubt", "unsettled", "escalated"),
}


class Tally:
    def __init__(self, chosen: set[str]) -> None:
        self._chosen = chosen
        self._conversations: dict[str, Conversation] = {}
        self._signatures: list[Json] = []
        self._withdrawn: defaultdict[str, set[int]] = defaultdict(set)

    def follow(self, event: Json) -> None:
        stream, meta = event["stream"], event.get("meta", {})
        if stream.startswith("conv_") and stream in self._chosen:
            if stream not in self._conversations:
                self._conversations[stream] = Conversation(event)
            self._conversations[stream].follow(event)
        elif not stream.startswith(("contract_", "run_", "erasure_")):
            return
        if event["type"] == "signature.withdrawn":
            self._withdrawn[stream].add(meta["signed"])
        if signature := meta.get("signature"):
            place = {name: event[name] for name in ("stream", "revision", "position")}
            self._signatures.append(
                place | {n: signature[n] for n in ("signer", "role", "meaning", "method")}
            )

    def _records(self) -> Iterator[Json]:
        yield {"record": "results", "version": VERSION}
        for stream, conversation in self._conversations.items():
            for kind, members in conversation.records(self._withdrawn[stream]):
                yield {"record": kind, "stream": stream, **members}
        for each in self._signatures:
            yield {
                "record": "signature",
                **each,
                "withdrawn": each["revision"] in self._withdrawn[each["stream"]],
            }

    def check(self, file: File) -> dict[str, int]:
        """Returns how often each flag that needs attention is raised."""
        raised: Counter[str] = Counter()
        pairs = zip_longest(file.lines(MAX_LINE_BYTES), self._records())
        for number, (line, record) in enumerate(pairs, 1):
            if record and line == json.dumps(record, separators=(",", ":"), ensure_ascii=False).encode():
                if record.get("flag") in ATTENTION:
                    raised[record["flag"]] += 1
                continue
            stated = re.match(rb'\{"record":"results","version":(\d{1,9})\b', line or b"")
            if number == 1 and stated and int(stated[1]) > VERSION:
                raise unsupported(f"Version {int(stated[1])} of the results", RESULTS)
            raise Damage(
                "results-differ", f"Line {number} of {RESULTS} is not what the events give.", RESULTS
            )
        return dict(raised)
