"""One conversation's lines of `results.jsonl`, as "Results" in docs/packets.md defines them."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from ._encoding import Json

# The flags that an event raises by its type alone.
NOTED = {
    "compaction.quarantined": "quarantined",
    "compaction.repaired": "repaired",
    "compaction.adjudicated": "adjudicated",
    "compaction.refused": "refused",
    "branch.rolled-back": "rolled-back",
    "signature.withdrawn": "withdrawn",
    "deviation.recorded": "deviation",
}
BEGINNINGS = ("compaction.opened", "compaction.ungated")
REVIEWS = ("acceptance.reviewed", "check.reviewed")


@dataclass(frozen=True, slots=True)
class Event:
    type: str
    revision: int
    outcome: str | None
    meta: Json


def _of(events: Iterable[Event], *types: str) -> list[Event]:
    return [event for event in events if event.type in types]


def _last(events: Iterable[Event], *types: str) -> Event | None:
    return next(reversed(_of(events, *types)), None)


class Conversation:
    def __init__(self, first: Json) -> None:
        self._summary: Json = {
            "from": first["recordedAt"],
            "to": None,
            "cases": [],
            "messages": 0,
            "actions": 0,
        }
        self._events: list[Event] = []
        self._closed: set[int] = set()

    def follow(self, envelope: Json) -> None:
        event = Event(
            envelope["type"], envelope["revision"], envelope.get("outcome"), envelope.get("meta", {})
        )
        self._summary["to"] = envelope["recordedAt"]
        self._summary["messages"] += event.type == "message.appended"
        self._summary["actions"] += (event.type, event.outcome) == ("action.advanced", "issued")
        if event.type == "conversation.linked":
            self._summary["cases"] = list(
                dict.fromkeys(self._summary["cases"] + envelope.get("subjects", []))
            )
        if "closes" in event.meta:
            self._closed.add(event.meta["closes"])
        # Most events are messages, and no more of them is needed.
        if event.type != "message.appended":
            self._events.append(event)

    def records(self, withdrawn: set[int]) -> Iterator[tuple[str, Json]]:
        yield "conversation", self._summary
        members: defaultdict[int | None, list[Event]] = defaultdict(list)
        for event in self._events:
            members[event.meta.get("compaction")].append(event)
        rollbacks = _of(self._events, "branch.rolled-back")
        flags = list(self._flags(withdrawn))
        for first in _of(self._events, *BEGINNINGS):
            compaction = _Compaction(first, members[first.revision], withdrawn)
            yield "compaction", compaction.record(rollbacks)
            flags += compaction.flags()
        for flag, event in sorted(flags, key=lambda pair: (pair[1].revision, pair[0])):
            within = event.revision if event.type in BEGINNINGS else event.meta.get("compaction")
            yield "flag", {"flag": flag, "revision": event.revision, "compaction": within}

    def _flags(self, withdrawn: set[int]) -> Iterator[tuple[str, Event]]:
        actions, facts, escalation = {}, {}, None
        for event in self._events:
            if flag := _own_flag(event):
                yield flag, event
            if event.type in REVIEWS and event.outcome == "issues-found" and event.revision not in withdrawn:
                yield "issues-found", event
            is_noted_gap = event.type == "conversation.noted" and event.meta.get("holds") == "gap"
            if (event.type == "exchange.opened" or is_noted_gap) and event.revision not in self._closed:
                yield "gap", event
            if event.type in ("action.advanced", "action.reopened"):
                actions[event.meta["key"]] = event
            if event.type == "fact.recorded" or (event.type, event.outcome) == ("fact.retired", "dismissed"):
                facts[event.meta["key"]] = event
            if event.type == "compaction.recovered" and event.meta.get("escalated"):
                escalation = event
            if event.type == "compaction.budget-renewed":
                escalation = None
        yield from (("action-in-doubt", e) for e in actions.values() if e.outcome in ("issued", "uncertain"))
        yield from (("unsettled", e) for e in facts.values() if e.meta.get("disputed"))
        if escalation:
            yield "escalated", escalation


def _own_flag(event: Event) -> str | None:
    match event.type, event.outcome:
        case "compaction.attempted", outcome if outcome != "candidate":
            return "no-summary"
        case "compaction.decided", "rejected":
            return "rejected"
        case "fact.recorded", _ if event.meta.get("disputed"):
            return "disputed"
        case "fact.recorded", "confirmed" if "supersedes" in event.meta:
            return "corrected"
        case "fact.retired", "dismissed":
            return "corrected"
    return NOTED.get(event.type)


class _Compaction:
    def __init__(self, first: Event, events: list[Event], withdrawn: set[int]) -> None:
        self._first, self._events, self._withdrawn = first, events, withdrawn
        self._commit = _last(events, "compaction.committed")
        self._recovery = _last(events, "compaction.recovered")
        self._check = _last(events, "check.concluded")
        self._ending: str | None = "recovered" if self._recovery else "open"
        if self._commit:
            self._ending = self._commit.outcome
        if first.type == "compaction.ungated":
            self._ending = "ungated"

    def record(self, rollbacks: list[Event]) -> Json:
        start = self._first if self._ending == "ungated" else self._commit
        return {
            "revision": self._first.revision,
            "covers": self._first.meta["covers"]["count"],
            "ending": self._ending,
            "cause": self._recovery and self._recovery.outcome,
            "check": self._check and self._check.outcome,
            "rolledBack": start is not None
            and any(each.meta["replacement"] <= start.revision < each.revision for each in rollbacks),
            "attempts": [
                self._attempt(event)
                for event in _of(self._events, "compaction.requested", "compaction.supplied")
                if event.type == "compaction.supplied" or event.meta["kind"] == "summary"
            ],
        }

    def flags(self) -> Iterator[tuple[str, Event]]:
        reviews = [
            each.revision for each in _of(self._events, *REVIEWS) if each.revision not in self._withdrawn
        ]
        if self._ending in ("open", "ungated", "shadow"):
            yield self._ending, self._first
        if self._commit and self._withdrawn.intersection(self._commit.meta.get("signatures", [])):
            yield "undermined", self._commit
        if self._commit and self._commit.meta.get("sampled") and not reviews:
            yield "unreviewed", self._commit
        if self._check and self._check.outcome == "failed":
            yield "check-failed", self._check
        referral = _last(self._events, "check.referred")
        if referral and not any(review > referral.revision for review in reviews):
            yield "awaits-review", referral

    def _attempt(self, request: Event) -> Json:
        answer: int | None = None
        outcome: str | None = "unanswered"
        if request.type == "compaction.supplied":
            answer, outcome = request.revision, "candidate"
        for event in _of(self._events, "compaction.attempted"):
            if event.meta["request"] == request.revision:
                answer, outcome = event.revision, event.outcome
        own = [
            event for event in self._events if answer is not None and event.meta.get("candidate") == answer
        ]
        fate, is_repaired = "unused", bool(_of(own, "compaction.repaired"))
        for event in own:
            if event.type == "compaction.committed":
                fate, is_repaired = "committed", "repair" in event.meta
            elif event.type == "compaction.quarantined":
                fate = "quarantined"
            elif (event.type, event.outcome) == ("compaction.decided", "rejected"):
                fate = "rejected"
        return {
            "revision": request.revision,
            "answer": answer,
            "outcome": outcome,
            "fate": fate,
            "repaired": is_repaired,
            "verdicts": [self._verdict(event, own) for event in _of(own, "compaction.judged")],
        }

    def _verdict(self, verdict: Event, own: list[Event]) -> Json:
        about = (event for event in own if event.meta.get("verdict") == verdict.revision)
        last, adjudication = _last(about, "compaction.adjudicated"), None
        if last and last.revision not in self._withdrawn:
            is_waived = all(each in ("equivalent", "label-wrong") for each in last.meta["judgements"])
            adjudication = {"revision": last.revision, "waived": is_waived}
        return {
            "revision": verdict.revision,
            "kind": verdict.meta["kind"],
            "by": verdict.meta["by"],
            "outcome": verdict.outcome,
            "deviations": verdict.meta["deviations"],
            "adjudication": adjudication,
        }
