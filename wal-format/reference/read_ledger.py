"""Check a Sealbook ledger, by sections 1 to 8 of SPEC.md. It shares no code with Sealbook, and never writes.

Usage: python read_ledger.py LEDGER

Prints one JSON object. Exits 0 if the log is intact, 1 if it is damaged and 3 if it needs a newer reader.
Exits 2, with only a line on standard error, if LEDGER is not a ledger or cannot be read.
It reads once, so give it a ledger that no writer has open.
"""

import json
import re
import struct
import sys
from collections.abc import Iterator
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple
from zlib import crc32

from blake3 import blake3

SEGMENT = struct.Struct("<8sI16sQ32sI")
FRAME = struct.Struct("<3scIIIQ32sI")
SLOT = struct.Struct("<8s16sQQQ32sI")
FRAME_MARK = b"\xb5\xeb\x53"

MAX_PAYLOAD = 16_777_216
MAX_CONTENT = 67_108_864
MAX_RECORDS = 1_048_576
MAX_SIGNATURE = 65_536
MAX_BODY = 67_174_416
MAX_AUTHORITY = 255
MAX_RETRY_KEY = 1_024

EXIT_CODES = {"ok": 0, "torn_tail": 0, "damaged": 1, "needs_upgrade": 3}

Place = tuple[int, int]  # Segment and offset: tuples compare as places do.
Tip = tuple[int, bytes]  # Count and digest.
EMPTY_TIP: Tip = (0, bytes(32))


class Head(NamedTuple):
    ledger: bytes
    place: Place
    tip: Tip


class Header(NamedTuple):
    version: int
    ledger: bytes
    tip: Tip


class Frame(NamedTuple):
    is_seal: bool
    length: int
    checksum: int
    transactions: int
    tip: Tip


class Fault(Exception):
    """A rule does not hold. Where that happens decides whether it is damage."""


class NeedsUpgrade(Exception):
    """A valid segment header has another version."""


def require(condition: bool, cause: str) -> None:
    if not condition:
        raise Fault(cause)


def read(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except FileNotFoundError:  # Any other error must not pass for the end of the log.
        return b""


def keyed(label: bytes, data: bytes) -> bytes:
    return blake3(data, key=label.ljust(32, b"\0")).digest()


def intact(raw: bytes, size: int, mark: bytes, bound_to: bytes = b"") -> bool:
    """Whether a header or slot is whole, starts with its mark and ends with its checksum."""
    return len(raw) == size and raw.startswith(mark) and crc32(bound_to + raw[:-4]).to_bytes(4, "little") == raw[-4:]


def parse_head(data: bytes) -> Head | None:
    heads = []
    for raw in data[512 : 512 + SLOT.size], data[: SLOT.size]:  # The second slot wins a tie, and max keeps the first.
        if intact(raw, SLOT.size, b"SEALHEAD"):
            _, ledger, segment, offset, count, digest, _ = SLOT.unpack(raw)
            heads.append(Head(ledger, (segment, offset), (count, digest)))
    return max(heads, key=lambda head: head.place, default=None)


def parse_header(data: bytes) -> Header | None:
    if not intact(data[: SEGMENT.size], SEGMENT.size, b"SEALBOOK"):
        return None
    _, version, ledger, count, digest, _ = SEGMENT.unpack_from(data)
    return Header(version, ledger, (count, digest))


def parse_frame(data: bytes, ledger: bytes, segment: int, offset: int) -> Frame | None:
    raw = data[offset : offset + FRAME.size]
    if not intact(raw, FRAME.size, FRAME_MARK, ledger + struct.pack("<QQ", segment, offset)):
        return None
    _, kind, length, checksum, transactions, count, digest, _ = FRAME.unpack(raw)
    is_batch = kind == b"B" and 1 <= length <= MAX_BODY and transactions >= 1
    is_seal = kind == b"S" and length == checksum == transactions == 0
    return Frame(is_seal, length, checksum, transactions, (count, digest)) if is_batch or is_seal else None


class Cursor:
    """Reads the fields of section 4."""

    def __init__(self, data: bytes) -> None:
        self.data, self.at = data, 0

    def more(self) -> bool:
        return self.at < len(self.data)

    def take(self, size: int) -> bytes:
        self.at += size
        require(self.at <= len(self.data), "a field runs past the end")
        return self.data[self.at - size : self.at]

    def varint(self) -> int:
        value = 0
        for shift in range(0, 35, 7):
            (byte,) = self.take(1)
            value |= (byte & 0x7F) << shift
            if byte < 0x80:
                require(value < 2**32 and (byte != 0 or shift == 0), "a varint is too large or not in shortest form")
                return value
        raise Fault("a varint is too long")

    def sized(self, limit: int) -> bytes:
        size = self.varint()
        require(size <= limit, "a field is past its limit")
        return self.take(size)

    def record(self) -> tuple[int, int, bytes]:
        """A record's kind, version and payload."""
        kind = self.varint()
        size, has_version = divmod(self.varint(), 2)
        version = self.take(1)[0] if has_version else 1
        require(not has_version or version != 1, "version 1 is written out")
        require(size <= MAX_PAYLOAD, "a payload is past its limit")
        return kind, version, self.take(size)

    def text(self, limit: int) -> str:
        try:
            return self.sized(limit).decode()
        except UnicodeDecodeError:
            raise Fault("a name or key is not UTF-8") from None


def check_content(content: bytes) -> None:
    fields = Cursor(content)
    fields.varint()  # Kind.
    fields.take(8)  # Time.
    require(fields.text(MAX_AUTHORITY) != "", "the authority is empty")
    fields.text(MAX_RETRY_KEY)
    for _ in range(MAX_RECORDS):
        fields.record()  # What a payload holds is a matter of replay.
        if not fields.more():
            return
    raise Fault("a transaction has too many records")


def chain(body: bytes, digest: bytes) -> Iterator[bytes]:
    """The digests of a body's transactions, given the one before them (section 5)."""
    fields = Cursor(body)
    while fields.more():
        content, signature = fields.sized(MAX_CONTENT), fields.sized(MAX_SIGNATURE)
        check_content(content)
        digest = keyed(b"sealbook transaction", digest + keyed(b"sealbook content", content) + signature)
        yield digest


def merkle_root(digests: list[bytes]) -> bytes:
    if len(digests) <= 1:
        return sha256(b"\0" + digests[0] if digests else b"").digest()
    k = 1 << ((len(digests) - 1).bit_length() - 1)
    return sha256(b"\1" + merkle_root(digests[:k]) + merkle_root(digests[k:])).digest()


class Reader:
    """The four steps of section 7."""

    def __init__(self, directory: Path) -> None:
        self.directory = directory
        self.head = parse_head(read(directory / "head"))
        segments = directory / "segments"
        names = [path.name for path in segments.iterdir()] if segments.exists() else []
        numbers = [int(name[:20]) for name in names if re.fullmatch(r"[0-9]{20}\.seg", name)]
        self.numbers = sorted(number for number in numbers if number < 2**64)
        unfinished = (directory / "segments.unfinished").is_dir() and not segments.exists()
        self.is_ledger = not unfinished and bool(self.numbers or self.head)
        self.headers = {n: header for n in self.numbers if (header := parse_header(self.segment(n)))}
        self.ledger = b""
        self.place: Place = (0, 0)
        self.tip = EMPTY_TIP
        self.confirmed: list[bytes] = []
        self.unconfirmed = 0

    def segment(self, number: int) -> bytes:
        return read(self.directory / f"segments/{number:020}.seg")

    def identify(self) -> None:
        """Step 1. Only version 1 is known to keep the id at offset 12."""
        ids = [header.ledger for header in self.headers.values() if header.version == 1]
        if self.head:
            require(not ids or self.head.ledger in ids, "the head is of another ledger")
        elif not ids:
            self.check_version(min(self.headers, default=0))
            raise Fault("there is no valid segment header and no head")
        self.ledger = self.head.ledger if self.head else ids[0]

    def proven(self) -> Place:
        """Step 2."""
        places = [(0, 1), self.head.place if self.head else (0, 0)]
        places += [(n, 0) for n, header in self.headers.items() if header.version != 1 or header.ledger == self.ledger]
        for number in self.numbers:
            data, offset = self.segment(number), SEGMENT.size
            while (offset := data.find(FRAME_MARK, offset)) >= 0:
                frame = parse_frame(data, self.ledger, number, offset)
                if frame:
                    places.append((number, 0 if offset == SEGMENT.size else offset))
                    if frame.is_seal:
                        break
                offset += FRAME.size + frame.length if frame else 1
        return max(places)

    def check_version(self, number: int) -> None:
        if (header := self.headers.get(number)) and header.version != 1:
            self.place = (number, 0)
            raise NeedsUpgrade(f"the format version is {header.version}")

    def next_frame(self, data: bytes) -> tuple[Tip, list[bytes], int]:
        """Checks 1 to 3, and the start of 4. Gives the frame's tip, its digests (none for a seal) and its end."""
        number, offset = self.place
        if offset == 0:
            expected = Header(1, self.ledger, self.tip)
            require(parse_header(data) == expected, "the segment header is missing, invalid or of another chain")
        start = offset or SEGMENT.size
        frame = parse_frame(data, self.ledger, number, start)
        if frame is None:
            raise Fault("the frame header is missing or invalid")
        end = start + FRAME.size + frame.length
        if frame.is_seal:
            require(offset != 0 and frame.tip == self.tip, "the seal is first in its segment or has another tip")
            return frame.tip, [], end
        body = data[start + FRAME.size : end]
        require(len(body) == frame.length and crc32(body) == frame.checksum, "the body is short or fails its checksum")
        digests = list(chain(body, self.tip[1]))
        require(len(digests) == frame.transactions, "the batch miscounts its transactions")
        require((self.tip[0] + len(digests), digests[-1]) == frame.tip, "the digests do not lead to the batch's tip")
        return frame.tip, digests, end

    def walk(self, proven: Place) -> None:
        """Step 3."""
        data = b""
        while self.place < proven:
            number, offset = self.place
            if offset == 0:
                self.check_version(number)
                data = self.segment(number)
            tip, digests, end = self.next_frame(data)
            following = (number, end) if digests else (tip[0], 0)
            require(bool(digests) or not any(data[end:]), "bytes follow the seal")
            require(not any(number < n < following[0] for n in self.numbers), "a stray segment follows the seal")
            if self.head and self.place < self.head.place <= following:
                require((self.head.place, self.head.tip) == (following, tip), "the head disagrees with this frame")
            self.confirmed += digests
            self.place, self.tip = following, tip

    def tail(self) -> Place | None:
        """Step 4. Gives the place of the first debris."""
        number, end = self.place
        self.check_version(number)
        data = self.segment(number)
        for source in data, data[:end] + read(self.directory / "saved-tail"):
            try:
                _, digests, after = self.next_frame(source)
            except Fault:
                continue
            if digests or source is data:  # A saved tail counts only as a batch.
                self.unconfirmed, end = len(digests), after
                break
        debris = (number, end) if any(data[end:]) else None
        for later in (n for n in self.numbers if n > number):
            self.place = (later, 0)
            require(later not in self.headers, "the segment is of another ledger")  # Any other was proven.
            if any(self.segment(later)):
                require(later == self.tip[0] + self.unconfirmed, "the segment does not continue the log")
                debris = debris or self.place
        return debris

    def judge(self) -> tuple[str, str | None]:
        """The verdict and its message."""
        try:
            self.identify()
            self.walk(self.proven())
            debris = self.tail()
        except Fault as fault:
            self.unconfirmed = 0  # Only an intact log has a tail.
            return "damaged", f"{locate(self.place) if self.ledger else 'head, offset 0'}: {fault}"
        except NeedsUpgrade as cause:
            return "needs_upgrade", f"{locate(self.place)}: {cause}"
        return ("torn_tail", f"{locate(debris)}: debris of an unacknowledged write") if debris else ("ok", None)


def locate(place: Place) -> str:
    return f"segments/{place[0]:020}.seg, offset {place[1]}"


def main() -> int:
    if len(sys.argv) != 2:
        print(__doc__, file=sys.stderr)
        return 2
    try:
        reader = Reader(Path(sys.argv[1]))
        if not reader.is_ledger:
            print(f"{sys.argv[1]} is not a ledger", file=sys.stderr)
            return 2
        status, message = reader.judge()
    except OSError as error:
        print(f"cannot read the ledger: {error}", file=sys.stderr)
        return 2
    report = {
        "status": status,
        "transactions": reader.tip[0],
        "digest": reader.tip[1].hex(),
        "unconfirmed": reader.unconfirmed,
        "root": merkle_root(reader.confirmed).hex(),
        "message": message,
    }
    print(json.dumps(report))
    return EXIT_CODES[status]


if __name__ == "__main__":
    sys.exit(main())
