"""Calling an operation by its name."""

import copy
import json
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, TypeVar

from . import _native
from ._answer import Answer
from ._connection import Connection, read_secret
from ._values import StrPath, as_bad_input, request_as_json

if TYPE_CHECKING:
    from typing_extensions import Self

_Answer = TypeVar("_Answer", bound=Answer)


class Caller:
    """What the methods of `Operations` rest on."""

    def __init__(self, ledger: StrPath | None = None) -> None:
        """With a ledger's directory or URL, which need not exist yet, or with none for operations that need none."""
        self._connection = None if ledger is None else Connection(ledger, None, None, 30.0)
        self._side: dict[str, Any] = dict.fromkeys(["output", "other_path", "mirror", "secret"])
        self._side |= {"keeps_document": False, "allow_exec": False, "sandbox": False}

    @classmethod
    def _through(cls, connection: Connection) -> "Self":
        caller = cls()
        caller._connection = connection
        return caller

    def using(
        self,
        *,
        output: StrPath | None = None,
        signing_key: StrPath | None = None,
        other_path: StrPath | None = None,
        mirror: str | None = None,
        allow_exec: bool = False,
        sandbox: bool = False,
    ) -> "Self":
        """The same operations, with what some of them need from this machine.

        Args:
            output: The file for a document, such as a bundle, a page, material or a new secret key.
            signing_key: The file with the key for checkpoints, cosignatures and promotions.
            other_path: A backup's destination, the copy that a repair takes from, a cosigner's state, the bucket
                to move to, or the folder to export a witness to.
            mirror: The URL of the mirror to push to, restore from or verify.
            allow_exec: Lets witnesses and evolution run programs, with your rights.
            sandbox: Lets them run programs, and only in the sandbox: with no network, and none of your files.
        """
        given = {"output": output, "secret": read_secret(signing_key), "other_path": other_path, "mirror": mirror}
        caller = copy.copy(self)
        caller._side = self._side | {name: value for name, value in given.items() if value is not None}
        caller._side["allow_exec"] |= allow_exec
        caller._side["sandbox"] |= sandbox
        return caller

    def _start(self, name: str, request: dict[str, Any], **side: Any) -> _native.Call:
        connection = self._connection
        side |= {"secret": self._side["secret"] or (connection and connection.secret)}
        side |= {"cosigners": connection.cosigners if connection else {}}
        with as_bad_input:
            text = request_as_json({key: value for key, value in request.items() if value is not None})
            return _native.Call(connection.handle if connection else None, name, text, self._side | side)

    def _each(self, name: str, answer: type[_Answer], request: dict[str, Any]) -> Iterator[_Answer]:
        for text in self._start(name, request):
            yield answer(json.loads(text))

    def _one(self, name: str, answer: type[_Answer], request: dict[str, Any]) -> _Answer:
        call = self._start(name, request)
        [text] = call
        return answer(json.loads(text), call.is_yes())

    def _all(self, name: str, answer: type[_Answer], request: dict[str, Any]) -> list[_Answer]:
        """For a stream that writes, and so must not wait for someone to read its answers."""
        return [answer(one, "error" not in one) for one in map(json.loads, self._start(name, request))]

    def _document(self, name: str, request: dict[str, Any]) -> bytes:
        call = self._start(name, request, keeps_document=True)
        for _ in call:
            pass
        return call.document()

    def __repr__(self) -> str:
        where = f"on {str(self._connection.path)!r}" if self._connection else "with no ledger"
        return f"<sealbook.{type(self).__name__} {where}>"


def receipt_as_json(parts: tuple[int, str, bool]) -> dict[str, Any]:
    seq, digest, duplicate = parts
    return {"seq": seq, "digest": digest, "duplicate": duplicate}
