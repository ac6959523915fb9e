"""What people signed, as "People's signatures" in docs/log.md defines it."""

from ._encoding import Json, sha256, whole
from ._findings import Damage


def check_signature(event: Json, leaves: list[str]) -> None:
    """`leaves` are those of the event's stream, up to its own."""
    meta, position = event.get("meta", {}), event["position"]
    if not (signature := meta.get("signature")):
        return
    if signature["signer"] != event["actor"] and not ("reapplied" in meta and event["actor"] == "system"):
        raise Damage("not-a-person", f"Event {position} is signed in another's name.", position=position)
    over = [whole(revision) for revision in signature["over"]]
    lines = ["palimpsest/review/v1", *(leaves[at] if at < event["revision"] else "" for at in over)]
    if "" in lines or signature["digest"] != sha256("".join(f"{line}\n" for line in lines).encode()).hex():
        message = f"The signature of event {position} is not bound to the events that it names."
        raise Damage("signature-moved", message, position=position)
