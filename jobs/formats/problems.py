from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Problem:
    """One thing wrong with what someone sent, and where."""

    message: str
    field: str = ""
    line: int | None = None

    def __str__(self) -> str:
        place = ", ".join(filter(None, [f"Line {self.line}" if self.line else "", self.field]))
        return f"{place}: {self.message}" if place else self.message


class BadInput(ValueError):
    def __init__(self, *problems: Problem) -> None:
        super().__init__("; ".join(map(str, problems)))
        self.problems = problems


class TooLarge(BadInput):
    pass
