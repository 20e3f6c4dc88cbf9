"""The result of a check."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from saba.checking.records import CheckedLink
from saba.records import Verdict


@dataclass(frozen=True)
class CheckResult:
    """Iterating over it gives every link, in the order of the inputs."""

    links: list[CheckedLink]
    excluded: int  # Links left out by `exclude`, `include` or `offline`.

    def __iter__(self) -> Iterator[CheckedLink]:
        return iter(self.links)

    @property
    def failed(self) -> list[CheckedLink]:
        """The links that fail the run: the dead ones, unless `fail_on` says otherwise."""
        return [link for link in self.links if link.failed]

    @property
    def verdicts(self) -> dict[str, int]:
        counts = Counter(link.verdict for link in self.links)
        return {verdict.value: counts[verdict] for verdict in Verdict if counts[verdict]}

    @property
    def summary(self) -> str:
        total = f"{len(self.links):,} link{'s' * (len(self.links) != 1)}"
        counts = ", ".join(f"{count:,} {verdict}" for verdict, count in self.verdicts.items())
        excluded = f"; {self.excluded:,} excluded" if self.excluded else ""
        outcome = f"{len(self.failed):,} failed" if self.failed else "None failed"
        return f"{total}{': ' * bool(counts)}{counts}{excluded}. {outcome}."
