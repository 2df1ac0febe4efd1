"""Every failure is an `Error` with a code. Its class is one of four, as the command has four exit codes for them."""


class Error(Exception):
    """`code` never changes. `file`, `offset`, `line` and `id` give the place, where there is one."""

    def __init__(
        self,
        message: str,
        code: str,
        file: str | None = None,
        offset: int | None = None,
        line: int | None = None,
        id: str | None = None,
    ) -> None:
        # All of them, so that it survives being pickled by a worker.
        super().__init__(message, code, file, offset, line, id)
        self.message = message
        self.code = code
        self.file = file
        self.offset = offset
        self.line = line
        self.id = id

    def __str__(self) -> str:
        return self.message

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.message!r}, code={self.code!r})"


class Refused(Error):
    """It would break a rule, or the ledger is damaged. Nothing was stored."""


class BadInput(Error):
    """An argument or a file cannot be read as what it should be, or names something that is not there."""


class Inconclusive(Error):
    """Evidence is missing, or only partly understood."""


class CouldNotAct(Error):
    """Something stood in the way, such as another writer, a full disk or a closed handle."""
