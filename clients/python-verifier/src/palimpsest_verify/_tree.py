"""The Merkle tree of RFC 6962: a packet's proof, and consistency proofs."""

import json
from dataclasses import dataclass, field

from ._encoding import from_base64, sha256, whole
from ._files import File
from ._findings import Damage, reading
from ._notes import Checkpoint


def leaf_hash(envelope: bytes) -> bytes:
    return sha256(b"\0" + envelope)


def _join(left: bytes, right: bytes) -> bytes:
    return sha256(b"\1" + left + right)


def _root(stack: list[tuple[bytes, int]]) -> bytes:
    root = stack[-1][0] if stack else sha256(b"")
    for node, _ in reversed(stack[:-1]):
        root = _join(node, root)
    return root


@dataclass
class Proof:
    leaves: list[tuple[int, bytes]] = field(default_factory=list)
    size: int = 0
    root: bytes = b""
    # The root at the size that was asked for, if a line of the proof ends there.
    earlier_root: bytes | None = None


def fold_proof(file: File, earlier_size: int | None) -> Proof:
    proof = Proof()
    stack: list[tuple[bytes, int]] = []
    with reading(file.path, "proof-invalid"):
        for step in map(json.loads, file.lines()):
            is_leaf = "leaf" in step
            start = whole(step["position" if is_leaf else "from"])
            width = 1 if is_leaf else whole(step["to"]) - start
            node = from_base64(step["leaf" if is_leaf else "hash"])
            if start != proof.size or width < 1 or width.bit_count() != 1 or start % width or len(node) != 32:
                message = f"The proof has a gap, an overlap or a false subtree at position {proof.size}."
                raise Damage("proof-invalid", message, file.path)
            if is_leaf:
                proof.leaves.append((start, node))
            proof.size += width
            while stack and stack[-1][1] == width:
                node, width = _join(stack.pop()[0], node), 2 * width
            stack.append((node, width))
            if proof.size == earlier_size:
                proof.earlier_root = _root(stack)
    proof.root = _root(stack)
    return proof


def is_consistent(older: Checkpoint, newer: Checkpoint, path: list[bytes]) -> bool:
    """Follows RFC 9162 section 2.1.4.2."""
    if older.size in (0, newer.size):
        return not path and older.root == (newer.root if older.size else sha256(b""))
    if not path or any(len(node) != 32 for node in path):
        return False
    start, *rest = [older.root, *path] if older.size.bit_count() == 1 else path
    first, second = older.size - 1, newer.size - 1
    while first & 1:
        first, second = first >> 1, second >> 1
    old = new = start
    for node in rest:
        if second == 0:
            return False
        if first & 1 or first == second:
            old, new = _join(node, old), _join(node, new)
            while first and not first & 1:
                first, second = first >> 1, second >> 1
        else:
            new = _join(new, node)
        first, second = first >> 1, second >> 1
    return (old, new, second) == (older.root, newer.root, 0)
