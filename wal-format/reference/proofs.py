"""Keys, checkpoints and proofs, by section 8 of SPEC.md. Whatever does not hold raises `Fault`."""

import re
from base64 import b64decode, b64encode
from hashlib import sha256
from typing import NamedTuple

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey
from read_ledger import MAX_CONTENT, Cursor, Fault, chain, require

SIGNER, COSIGNER = 1, 4
MAX_SIGNATURES = 100


class Key(NamedTuple):
    name: str
    id: bytes
    kind: int
    public: bytes


class Tree(NamedTuple):
    """All that makes two checkpoints the same."""

    origin: str
    size: int
    root: bytes


class Checkpoint(NamedTuple):
    tree: Tree
    body: bytes
    signatures: list[tuple[str, bytes]]


class Inclusion(NamedTuple):
    sequence: int
    extra: bytes
    path: list[bytes]
    checkpoint: Checkpoint


class Consistency(NamedTuple):
    old: int
    path: list[bytes]
    checkpoint: Checkpoint


def base64(text: str, size: int | None = None) -> bytes:
    try:
        data = b64decode(text)
    except ValueError:
        raise Fault("base64 is expected") from None
    require(b64encode(data).decode() == text, "the base64 is not canonical")
    require(size in (None, len(data)), f"{size} bytes are expected")
    return data


def decimal(text: str) -> int:
    require(bool(re.fullmatch("0|[1-9][0-9]{0,19}", text)) and int(text) < 2**64, "a number is expected")
    return int(text)


def labelled(line: str, label: str) -> str:
    require(line.startswith(label + " "), f"`{label}` is expected")
    return line[len(label) + 1 :]


def small_order(point: bytes) -> bool:
    """Anyone can sign for such a key. Strict verification refuses these points, and OpenSSL does not."""
    y = int.from_bytes(point, "little") % 2**255
    # The factors are zero for order 4, for orders 1 and 2, and for order 8.
    return y * (y**2 - 1) * (121666 * (2 * y**2 - 1) - 121665 * y**4) % (2**255 - 19) == 0


def parse_key(text: str, kind: int) -> Key:
    require(bool(re.fullmatch(r"[^\s+]+\+[0-9a-f]{8}\+.+", text)), "a verifier key is expected")
    name, given, encoded = text.split("+", 2)
    data = base64(encoded, 33)
    key = Key(name, sha256(name.encode() + b"\n" + data).digest()[:4], data[0], data[1:])
    require(key.kind == kind and key.id.hex() == given, "the key is of another kind, or has the wrong id")
    require(not small_order(key.public), "the key is weak")
    return key


def parse_checkpoint(text: str) -> Checkpoint:
    require(not re.search("[\0-\t\v-\x1f]", text), "a checkpoint holds a control character")
    body, _, rest = text.partition("\n\n")
    lines = body.split("\n")  # tlog-checkpoint allows extension lines after the third, and they are signed too.
    require(len(lines) >= 3 and lines[0] != "" and rest.endswith("\n"), "a checkpoint is expected")
    require(rest.count("\n") <= MAX_SIGNATURES, "a checkpoint has too many signatures")
    signatures = []
    for line in rest[:-1].split("\n"):
        name, _, encoded = labelled(line, "—").partition(" ")
        signatures.append((name, base64(encoded)))
        require(bool(re.fullmatch(r"[^\s+]+", name)) and len(signatures[-1][1]) > 4, "a signature is expected")
    tree = Tree(lines[0], decimal(lines[1]), base64(lines[2], 32))
    return Checkpoint(tree, body.encode() + b"\n", signatures)


def signed(checkpoint: Checkpoint, key: Key) -> bool:
    """Whether the key signed. As in signed notes, a bad signature of a known key spoils the whole note."""
    lines = [data[4:] for name, data in checkpoint.signatures if (name, data[:4]) == (key.name, key.id)]
    for signature in lines:
        message = checkpoint.body
        if key.kind == COSIGNER:
            message = b"cosignature/v1\ntime %d\n" % int.from_bytes(signature[:8], "big") + message
            signature = signature[8:]
        require(not small_order(signature[:32]), f"the signature of {key.name} is weak")
        try:
            Ed25519PublicKey.from_public_bytes(key.public).verify(signature, message)
        except InvalidSignature:
            raise Fault(f"the signature of {key.name} is wrong") from None
    return bool(lines)


def check_signatures(checkpoint: Checkpoint, keys: list[Key]) -> None:
    signers = [key for key in keys if signed(checkpoint, key)]
    require(any(key.kind == SIGNER for key in signers), "none of the ledger's keys signed")
    require(all(key in signers for key in keys if key.kind == COSIGNER), "a cosigner did not sign")


def node(left: bytes, right: bytes) -> bytes:
    return sha256(b"\1" + left + right).digest()


def split(size: int) -> int:
    return 1 << ((size - 1).bit_length() - 1)


def root_from_leaf(index: int, size: int, leaf: bytes, path: list[bytes]) -> bytes:
    """RFC 6962's PATH, read backwards."""
    require((size == 1) == (not path), "the path has the wrong length")
    if size == 1:
        return leaf
    k = split(size)
    if index < k:
        return node(root_from_leaf(index, k, leaf, path[:-1]), path[-1])
    return node(path[-1], root_from_leaf(index - k, size - k, leaf, path[:-1]))


def both_roots(old: int, size: int, known: bytes | None, path: list[bytes]) -> tuple[bytes, bytes]:
    """RFC 6962's SUBPROOF, read backwards. `known` is the old root, while the old tree may be a whole subtree."""
    if old == size:
        hashes = [known, *path] if known else path
        require(len(hashes) == 1, "the proof has the wrong length")
        return hashes[0], hashes[0]
    require(bool(path), "the proof is too short")
    k = split(size)
    if old <= k:
        earlier, later = both_roots(old, k, known, path[:-1])
        return earlier, node(later, path[-1])
    earlier, later = both_roots(old - k, size - k, None, path[:-1])
    return node(path[-1], earlier), node(path[-1], later)


def parse_inclusion(text: str) -> Inclusion:
    head, _, note = text.partition("\n\n")
    lines = head.split("\n")
    require(len(lines) >= 3 and lines[0] == "c2sp.org/tlog-proof@v1", "an inclusion proof is expected")
    extra, sequence = base64(labelled(lines[1], "extra")), decimal(labelled(lines[2], "index"))
    return Inclusion(sequence, extra, [base64(line, 32) for line in lines[3:]], parse_checkpoint(note))


def proven_payload(proof: Inclusion, kind: int) -> bytes | None:
    """The payload of the first record of a kind, if any, in the transaction that the proof holds and leads from."""
    previous, stored = proof.extra[:32], proof.extra[32:]
    digests = list(chain(stored, previous))
    require(len(digests) == 1, "the proof does not hold one transaction")
    _, size, root = proof.checkpoint.tree
    require(proof.sequence < size, "the index is past the tree")
    leaf = sha256(b"\0" + digests[0]).digest()
    require(root_from_leaf(proof.sequence, size, leaf, proof.path) == root, "the proof leads to another root")
    fields = Cursor(Cursor(stored).sized(MAX_CONTENT))
    fields.varint()  # Kind.
    fields.take(8)  # Time.
    fields.sized(MAX_CONTENT)  # Authority.
    fields.sized(MAX_CONTENT)  # Retry key.
    while fields.more():
        found, version, payload = fields.record()
        if (found, version) == (kind, 1):
            return payload
    return None


def parse_consistency(text: str) -> Consistency:
    head, _, note = text.partition("\n\n")
    first, *hashes = head.split("\n")
    return Consistency(decimal(labelled(first, "old")), [base64(line, 32) for line in hashes], parse_checkpoint(note))


def check_consistency(proof: Consistency, earlier: Tree, later: Tree) -> None:
    require((proof.old, proof.checkpoint.tree) == (earlier.size, later), "the proof is between other checkpoints")
    require(0 < earlier.size <= later.size, "the later tree is the smaller")
    roots = both_roots(earlier.size, later.size, earlier.root, proof.path)
    require(roots == (earlier.root, later.root), "the later tree does not extend the earlier")
