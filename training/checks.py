"""What landtherm-check-gpu reports: one line for each thing that it tries."""

from collections.abc import Callable
from dataclasses import dataclass

PASSED, FAILED, NOT_CHECKED, ON_THE_CPU = "passed", "FAILED", "not checked", "CPU"


@dataclass(frozen=True)
class Finding:
    outcome: str
    subject: str
    detail: str

    @classmethod
    def of_error(cls, subject: str, error: Exception) -> "Finding":
        if isinstance(error, ModuleNotFoundError):
            return cls(NOT_CHECKED, subject, f"{error.name} is not installed")
        return cls(FAILED, subject, " ".join(str(error).split()))

    def __str__(self) -> str:
        return f"{self.outcome:<12}{self.subject}: {self.detail}"


def attempt(subject: str, check: Callable[..., tuple[str, str]], *arguments: object) -> Finding:
    """`check` returns an outcome and its detail. Whatever it raises is a finding too, so the other checks go on."""
    try:
        outcome, detail = check(*arguments)
    except Exception as error:
        return Finding.of_error(subject, error)
    return Finding(outcome, subject, detail)
