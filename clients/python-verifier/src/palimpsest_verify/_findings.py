"""What is wrong with a packet. The codes are those of docs/packets.md."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

MAX_OF_A_CODE = 20

# What Python raises when JSON or text has another shape than the format gives it.
WRONG_SHAPE = (LookupError, TypeError, ValueError, AttributeError, ArithmeticError, RecursionError)


@dataclass(frozen=True)
class Finding:
    code: str
    message: str
    file: str | None = None
    position: int | None = None


class Damage(Exception):
    """A finding that ends the check which met it."""

    def __init__(self, code: str, message: str, file: str | None = None, position: int | None = None) -> None:
        super().__init__(message)
        self.finding = Finding(code, message, file, position)


@contextmanager
def reading(file: str, code: str = "file-malformed") -> Iterator[None]:
    """Blames `file` for any value of the wrong shape that is met within."""
    try:
        yield
    except WRONG_SHAPE as error:
        raise Damage(code, f"{file} is not in its format: {error!r:.200}", file) from error


class Findings:
    def __init__(self) -> None:
        self.listed: list[Finding] = []
        self._counts: Counter[str] = Counter()

    def add(self, code: str, message: str, file: str | None = None, position: int | None = None) -> None:
        self._take(Finding(code, message, file, position))

    @contextmanager
    def step(self) -> Iterator[None]:
        """Records the damage that ends a check, so that the checks which do not depend on it still run."""
        try:
            yield
        except Damage as damage:
            self._take(damage.finding)

    def _take(self, finding: Finding) -> None:
        if self._counts[finding.code] < MAX_OF_A_CODE and finding not in self.listed:
            self._counts[finding.code] += 1
            self.listed.append(finding)
