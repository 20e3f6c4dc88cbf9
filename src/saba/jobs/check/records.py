"""A link as it was found, what became of it, and the result of a whole check."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum, StrEnum, auto
from typing import Any, NamedTuple

import msgspec

from saba.records.reason_codes import ReasonCode
from saba.records.reasons import Reason, counted
from saba.records.rows import Verdict

_UNSETTLED = (ReasonCode.HOST_IN_TROUBLE, ReasonCode.LONG_WAIT, ReasonCode.OUR_SIDE)


class Unfixed(StrEnum):
    """Why `--fix` left a link for a person."""

    LESS_SECURE = "the redirect leads from https to http"
    OTHER_DOMAIN = "a home page that leads to another domain may have been sold"
    WIDER_PAGE = "it leads to a home page or a section, which may not hold what the link meant"
    SHARED_PAGE = "other links lead to that same page, so it may not be this document"
    OTHER_NAME = "neither the new address nor its page's title has the link's name, so it may be another page"
    ANY_ADDRESS = "the site sends made-up addresses there too"
    OTHER_ANSWER = "the new address, asked for by itself, does not give that page"
    MAY_PASS = "this failure may pass"
    LATE_COPY = "the earliest copy is younger than the link, and may be a later owner's page"
    NO_DATE = "git cannot tell when the link was written, and the copy may be another owner's page"
    LOCAL_COPY = "the copy has no address on the web"
    PASSWORD = "the link holds a password"
    ASKED_ELSEWHERE = "the link is not written as the address that was asked for"
    FORMAT = "Saba does not rewrite this kind of file"
    BYTES = "the file cannot be rewritten without changing other bytes; save it as UTF-8"
    SYNTAX = "the new address cannot be written here so that the file reads back rightly"


class Target(NamedTuple):
    """What a link asks for. `place` is a normalised URL, or else the absolute path of a file."""

    place: str
    fragment: str = ""
    bare: bool = False  # It had no scheme, so https is tried if http fails.
    served: bool = False  # A built page links to it, so a folder answers only with its index page.

    @property
    def is_local(self) -> bool:
        return self.place.startswith("/")


class Finding(msgspec.Struct, frozen=True):
    """The outcome of checking a target: its verdict, its reason, and where it led."""

    verdict: Verdict
    reason: Reason
    final_url: str | None = None
    status: int | None = None
    moved: bool = False
    permanent_url: str | None = None  # Where the permanent redirects at the start of its chain lead.
    move_doubt: Unfixed | None = None  # Why that may be another document.
    # These two tell what a dead page looks like, so that no copy of that page is suggested.
    template_hash: int | None = None
    sketch: bytes | None = None
    moved_to: str | None = None  # Its end, where the chain judge finds a plain move.


def unknown(code: ReasonCode, **details: Any) -> Finding:
    """The finding that Saba cannot tell, for this reason."""
    return Finding(Verdict.NOT_FETCHED, Reason(code, **details))


MADE_IN_BUILD, OUTSIDE = unknown(ReasonCode.MADE_IN_BUILD), unknown(ReasonCode.OUTSIDE_PROJECT)


class Sign(Enum):
    """What makes a group of failing links suspect."""

    PATHS = auto()  # Most of their targets are missing.
    FOLDER = auto()  # The same, for links into one folder.
    ANCHORS = auto()  # Most of their anchors are.
    SPELLING = auto()  # Their anchors are there in another spelling.
    START = auto()  # They would work if they started in another folder.
    MENU = auto()  # A menu names their missing pages.


class Kind(NamedTuple):
    """A group of one site's links that are read alike, and so stand or fall together."""

    name: str
    sign: Sign = Sign.PATHS
    site: str = ""


class Link(NamedTuple):
    """One link where it was written, with its target, or with its finding if that is known at once."""

    url: str
    target: Target | Finding
    file: str | None = None
    line: int | None = None
    doubt: ReasonCode | None = None  # Why it may have been misread, and so is never dead.
    has_password: bool = False  # Which `url` leaves out.
    kinds: tuple[Kind, ...] = ()


class CheckedLink(msgspec.Struct, frozen=True):
    """One mention of a link, with the verdict and status at the end of any redirects.

    `file` is None for a URL given as such.
    """

    url: str
    final_url: str | None
    status: int | None
    verdict: Verdict
    reason: str
    file: str | None
    line: int | None
    failed: bool
    reason_code: ReasonCode = ReasonCode.OTHER
    suggestion: str | None = None
    archive_state: str | None = None
    fixed: bool = False
    not_fixed: str | None = None
    in_baseline: bool = False


class CheckProgress(NamedTuple):
    urls: int
    urls_done: int
    sites: int  # Known once every URL has answered.
    sites_done: int


@dataclass(frozen=True)
class CheckResult:
    """The result of a check. Iterating over it gives every link, in the order of the inputs."""

    links: list[CheckedLink]
    excluded: int  # Links left out by `exclude`, `include` or `offline`.
    passed_over: int = 0  # Links to the web in an `offline` run, and links that only a build can spell out.
    unread: int = 0  # Files and pages whose links could not be read.
    diff: str = ""  # What `fix` changed in the files, or would change.
    has_rendered: bool = False
    could_not_ask: bool = False  # Our proxy or network was down, and no request got an answer.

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
    def unchecked(self) -> int:
        """The links that you did not exclude, and of which nothing is known all the same."""
        return self.passed_over + sum(link.verdict == Verdict.NOT_FETCHED for link in self.links)

    @property
    def summary(self) -> str:
        total = counted(len(self.links), "link")
        counts = ", ".join(f"{count:,} {verdict}" for verdict, count in self.verdicts.items())
        excluded = f"; {self.excluded:,} excluded" if self.excluded else ""
        outcome = f"{len(self.failed):,} failed" if self.failed else "None failed"
        left = [f"{counted(self.unchecked, 'link')} left unchecked"] if self.unchecked else []
        left += [f"{counted(self.unread, 'document')} unread"] if self.unread else []
        gaps = f" {', and '.join(left)}." if left else ""
        if unsettled := sum(link.reason_code in _UNSETTLED for link in self.links):
            gaps += f" A host's trouble, or ours, left {counted(unsettled, 'link')} unsettled; run it again later."
        for what, count in (
            ("already in the baseline", sum(link.in_baseline for link in self.links)),
            ("fixed", sum(link.fixed for link in self.links)),
            ("left for you to fix", sum(link.not_fixed is not None for link in self.links)),
        ):
            gaps += f" {counted(count, 'link')} {what}." if count else ""
        return f"{total}{': ' * bool(counts)}{counts}{excluded}. {outcome}.{gaps}{self._shell_advice}"

    @property
    def _shell_advice(self) -> str:
        shells = [link for link in self.links if link.verdict == Verdict.SCRIPT_SHELL]
        if not shells or self.has_rendered:
            return ""
        return f" Only a browser can settle {counted(len(shells), 'link')}; add --render auto."
