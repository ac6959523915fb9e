"""A second packet verifier, written from docs/log.md and docs/packets.md, which shares no code with Palimpsest.

It does steps 1 to 7 of "Writing a verifier" and checks what each person signed. It does not replay the other
rules, check timestamps or make the graph again.
Usage: verify_packet.py PACKET.zip VERIFIER_KEY. It prints the counts as JSON, or the first fault and exits 1.
"""

import base64
import hashlib
import json
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

TAG_FILES = {"bagit.txt", "bag-info.txt", "manifest-sha256.txt", "tagmanifest-sha256.txt", "README.txt", "signature.txt"}
HANDOVER_TYPES = {"ledger.key-rotated", "ledger.restored", "ledger.adopted"}
ED25519_SPKI_PREFIX = bytes.fromhex("302a300506032b6570032100")


class Fault(Exception):
    pass


def need(holds, fault):
    if not holds:
        raise Fault(fault)


def sha256(data):
    return hashlib.sha256(data).digest()


def b64(data):
    return base64.b64encode(data).decode()


def canonical(value):
    return json.dumps(value, sort_keys=True, separators=(",", ":"), ensure_ascii=False).encode()


def lines(data):
    need(data == b"" or data.endswith(b"\n"), "a line does not end")
    return data.split(b"\n")[:-1]


def in_runs(revision, runs):
    return any(first <= revision <= last for first, last in runs)


def ed25519_holds(public, message, signature):
    with tempfile.TemporaryDirectory() as folder:
        for name, data in {"key": ED25519_SPKI_PREFIX + public, "message": message, "signature": signature}.items():
            Path(folder, name).write_bytes(data)
        command = "openssl pkeyutl -verify -pubin -keyform DER -inkey key -rawin -in message -sigfile signature"
        return subprocess.run(command.split(), cwd=folder, capture_output=True).returncode == 0


def signed_text(note, key):
    """The lines of the note's text, or None unless the key signed it."""
    name, key_id, encoded = key.split("+", 2)
    public = base64.b64decode(encoded)
    need(sha256(name.encode() + b"\n" + public)[:4].hex() == key_id, "a key has the wrong id")
    text, _, signatures = note.rpartition(b"\n\n")
    for line in lines(signatures):
        dash, signer, encoded = line.decode().split(" ")
        signature = base64.b64decode(encoded)
        if (dash, signer, signature[:4].hex()) == ("—", name, key_id):
            if ed25519_holds(public[1:], text + b"\n", signature[4:]):
                return text.decode().split("\n")
    return None


def last_trusted(key, events):
    for event in events:
        if event["stream"] != "ledger" or event["type"] not in HANDOVER_TYPES:
            continue
        meta = event["meta"]
        cited = {name: meta[name] for name in ("checkpoint", "lost", "others")}
        cited.update(previous=event["previous"], type=event["type"])
        for note in meta["handovers"]:
            purpose, old, new, digest = note.split("\n")[:4]
            need(purpose == "palimpsest handover v1" and signed_text(note.encode(), new), "a handover is false")
            if old == key and signed_text(note.encode(), old):
                key = new
        need((new, digest) == (meta["key"], b64(sha256(canonical(cited)))), "a handover is of another event")
    return key


def listed(manifest):
    return {line[66:]: line[:64] for line in manifest}


def check_bag(files, key):
    digests = {path: sha256(data).hex() for path, data in files.items() if path != "signature.txt"}
    seal = signed_text(files["signature.txt"], key)
    need(seal, "the key did not sign the packet")
    need(seal[0] in ("palimpsest/packet/v1", "palimpsest/packet/v2"), "the version is unknown")
    need(listed(seal[1:]) == digests, "the files are not those that were signed")
    payload = {path: digest for path, digest in digests.items() if path.startswith("data/")}
    need(listed(files["manifest-sha256.txt"].decode().splitlines()) == payload, "the manifest is wrong")
    need(listed(files["tagmanifest-sha256.txt"].decode().splitlines()).items() <= digests.items(), "a tag is wrong")


def proven_leaves(files, key):
    checkpoint = signed_text(files["data/checkpoint"], key)
    need(checkpoint and checkpoint[0] == key.split("+")[0], "the key did not sign the checkpoint")
    leaves, stack, size = [], [], 0
    for step in map(json.loads, lines(files["data/proofs.jsonl"])):
        if "leaf" in step:
            start, width, node = step["position"], 1, step["leaf"]
            leaves.append((start, node))
        else:
            start, width, node = step["from"], step["to"] - step["from"], step["hash"]
        need(start == size and width > 0 and width & (width - 1) == 0 and start % width == 0, "the proof has a gap")
        size += width
        node = base64.b64decode(node)
        while stack and stack[-1][1] == width:
            node, width = sha256(b"\x01" + stack.pop()[0] + node), 2 * width
        stack.append((node, width))
    root = stack.pop()[0]
    while stack:
        root = sha256(b"\x01" + stack.pop()[0] + root)
    need([str(size), b64(root)] == checkpoint[1:3], "the proof does not lead to the checkpoint")
    return leaves


def chained_heads(envelopes, events, leaves):
    need(len(events) == len(leaves), "the events are not those of the proof")
    heads = {}
    for envelope, event, (position, leaf) in zip(envelopes, events, leaves):
        need((event["position"], b64(sha256(b"\x00" + envelope))) == (position, leaf), f"event {position} was changed")
        need(event["v"] == 1 and canonical(event) == envelope, f"event {position} is not an envelope")
        revision, previous, scope = heads.get(event["stream"], (-1, None, event["scope"]))
        follows = (event["revision"], event["previous"], event["scope"]) == (revision + 1, previous, scope)
        need(follows, f"event {position} breaks its stream")
        heads[event["stream"]] = (event["revision"], leaf, scope)
    return heads


def check_pins(files, contents, events, heads):
    export = events[-1]
    need(events[0]["type"] == "ledger.created", "the first event is not the ledger's")
    need((export["type"], export["revision"]) == ("packet.exported", 0), "the last event is not an export")
    recorded = (export["meta"]["contents"], export["meta"]["streams"])
    need(recorded == (sha256(files["data/contents.json"]).hex(), len(contents["streams"])), "the contents were changed")
    need(contents["format"] in (1, 2) and set(files) == TAG_FILES | set(contents["files"]), "the files are not as recorded")
    pins = {pin["stream"]: (pin["revision"], pin["leaf"]) for pin in contents["streams"]}
    need(pins == {name: head[:2] for name, head in heads.items() if name != export["stream"]}, "a stream is not as pinned")


def check_reliance(events, heads):
    for event in events:
        relied = [(on["stream"], on["revision"]) for on in event.get("relies", [])]
        relied += [(subject, 0) for subject in event.get("subjects", [])]
        if event["actor"].startswith("account_"):
            relied.append((event["actor"], 0))
        if event["type"] == "conversation.configured" and event.get("meta", {}).get("contract"):
            relied.append((event["meta"]["contract"], 0))
        for stream, revision in relied:
            need(stream in heads and heads[stream][0] >= revision, f"event {event['position']} relies on what is absent")


def check_signed_events(events, leaves):
    leaf_of = {(event["stream"], event["revision"]): leaf for event, (_, leaf) in zip(events, leaves)}
    for event in events:
        if signature := event.get("meta", {}).get("signature"):
            over = ["palimpsest/review/v1"] + [leaf_of[event["stream"], revision] for revision in signature["over"]]
            digest = sha256("".join(f"{line}\n" for line in over).encode()).hex()
            need((signature["signer"], signature["digest"]) == (event["actor"], digest), "a signature was moved")


def count_bodies(files, contents, events):
    bodies = {line["position"]: line for line in map(json.loads, lines(files["data/bodies.jsonl"]))}
    withheld = {pin["stream"]: pin["withheld"] for pin in contents["streams"]}
    tombstones = [event for event in events if event["type"] == "bodies.erased"]
    counts = {"events": len(events), "withheld": 0, "erased": 0}
    for event in events:
        stream, revision, position = event["stream"], event["revision"], event["position"]
        body = bodies.pop(position, None)
        is_withheld = in_runs(revision, withheld.get(stream, []))
        if body:
            digest = sha256(bytes.fromhex(body["salt"]) + body["body"].encode()).hex()
            need(digest == event["body"] and not is_withheld, f"the body of event {position} was changed")
        elif any(t["stream"] == stream and t["revision"] > revision and in_runs(revision, t["meta"]["revisions"]) for t in tombstones):
            counts["erased"] += 1
        else:
            need(is_withheld, f"the body of event {position} is missing")
            counts["withheld"] += 1
    need(not bodies, "a body has no event")
    return counts


def verify(path, trusted):
    with zipfile.ZipFile(path) as packet:
        names = [name for name in packet.namelist() if not name.endswith("/")]
        root = min((name for name in names if name.endswith("bagit.txt")), key=len).removesuffix("bagit.txt")
        files = {name.removeprefix(root): packet.read(name) for name in names if name.startswith(root)}
    need(len(files) == len(names), "a file occurs twice, or lies outside the bag")
    envelopes = lines(files["data/events.jsonl"])
    events = [json.loads(envelope) for envelope in envelopes]
    contents = json.loads(files["data/contents.json"])
    key = last_trusted(trusted, events)
    check_bag(files, key)
    leaves = proven_leaves(files, key)
    heads = chained_heads(envelopes, events, leaves)
    check_pins(files, contents, events, heads)
    check_reliance(events, heads)
    check_signed_events(events, leaves)
    return count_bodies(files, contents, events)


if __name__ == "__main__":
    try:
        print(json.dumps(verify(*sys.argv[1:])))
    except Fault as fault:
        sys.exit(str(fault))
