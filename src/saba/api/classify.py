"""`saba.classify`, and the same for files."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property, lru_cache
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any, overload

import msgspec

from saba.api.responses import MAX_PAGE_LENGTH, Headers, Response, capture_of
from saba.engine.limits import one_blas_thread
from saba.engine.supervisor import Lost, Supervised
from saba.formats.json_lines import (
    decode_line,
    expand_folders,
    is_json_lines_name,
    open_decompressed,
    split_lines,
)
from saba.records.reason_codes import ReasonCode
from saba.records.reasons import english
from saba.records.rows import SabaError, Verdict
from saba.web.urls.redaction import without_credentials

if TYPE_CHECKING:
    from saba.verdict.analysis import Analyser

_BATCH = 32
_HTML_NAME = re.compile(r"\.(?:[sx]?html?|php|aspx?)(?:\.gz)?$", re.IGNORECASE)
_JSON_START = re.compile(rb'(?:\xef\xbb\xbf|\xff\xfe|\xfe\xff)?[\s\[]*\{\s*"')
_NOT_A_PAGE = (b"%PDF", b"\x89PNG", b"GIF8", b"\xff\xd8\xff", b"PK\x03\x04", b"PAR1", b"WARC/")


class Classification(msgspec.Struct, frozen=True):
    """The verdict on a page, from its own answer alone."""

    verdict: Verdict
    soft404_score: float  # From 0 to 1.
    language: str | None  # ISO 639-1 where a code exists; None where there is too little text.
    reason: str
    reason_code: ReasonCode = ReasonCode.OTHER

    def as_dict(self) -> dict[str, Any]:
        return msgspec.structs.asdict(self)


@overload
def classify(
    html: str | bytes,
    *,
    url: str | None = None,
    status: int | None = None,
    headers: Headers | None = None,
    model: str | Path | None = None,
) -> Classification: ...
@overload
def classify(
    html: list[Any] | tuple[str | bytes | Response, ...] | Iterator[str | bytes | Response],
    *,
    model: str | Path | None = None,
) -> list[Classification]: ...
def classify(
    html: str | bytes | Iterable[str | bytes | Response],
    *,
    url: str | None = None,
    status: int | None = None,
    headers: Headers | None = None,
    model: str | Path | None = None,
) -> Classification | list[Classification]:
    """Judge a page, with no network. Bytes are decoded as a browser would. The status is 200 unless given.

    A list gives a list, and is faster for each page. Its items are pages, or dicts of the first four arguments.
    This runs in the caller's process, so nothing limits the time that a hostile page takes to parse.
    """
    path = None if model is None else Path(model).absolute()
    classifier = _loaded(path, path and path.exists() and path.stat().st_mtime_ns)
    is_bare = url is None and status is None and headers is None
    if isinstance(html, str | bytes):
        return classifier.any_of(
            [html if is_bare else Response(html=html, url=url, status=status, headers=headers)]
        )[0]
    if not isinstance(html, list | tuple | Iterator):
        raise SabaError(f"A page must be text or bytes, not {type(html).__name__}; pass its markup.")
    if not is_bare:
        raise SabaError("In a batch each page has its own url, status and headers; give each as a dict.")
    items, results = iter(html), []
    while some := list(islice(items, _BATCH)):
        results += classifier.any_of(some)
    return results


def classify_files(paths: Sequence[str | Path], model: str | Path | None = None) -> Iterator[dict[str, Any]]:
    """A row for each page, in order. A supervised worker does the parsing."""
    files = list(expand_folders(map(Path, paths), _holds_pages))
    if not files:
        raise SabaError(f"{paths[0]} holds no HTML or JSON Lines files; name the files themselves.")
    settings = _Settings(None if model is None else str(model))
    with Supervised(_Classifier, settings, _Submission, _Classified) as worker:
        for source, reply in worker.map(_sources(files)):
            if isinstance(reply, Lost):
                reply = _Classified(
                    Classification(Verdict.NOT_FETCHED, 0.0, None, f"the page {reply.cause}"),
                    _open(source)[1],
                )
            if reply.result is None:
                raise SabaError(reply.fault)
            place = {"file": source.file} | ({"line": source.line} if source.line else {})
            yield reply.result.as_dict() | reply.names | place


class _Settings(msgspec.Struct):
    model: str | None


class _Submission(msgspec.Struct, array_like=True, gc=False):
    data: bytes  # A page, or a line of JSON that holds one.
    file: str
    line: int = 0
    fault: str = ""  # Travels in turn, so that the pages before it are still answered.


class _Classified(msgspec.Struct, array_like=True, gc=False):
    result: Classification | None = None
    names: dict[str, Any] = {}
    fault: str = ""


class _Classifier:
    def __init__(self, settings: _Settings) -> None:
        # Imported here, since a worker's parent has no use for them.
        from saba.verdict.page.model import judge_all, load_model
        from saba.web.html import charsets, parse

        self._model, self._judge_all = load_model(settings.model), judge_all
        self._decode, self._parse = charsets.decode_text, parse.parse_page
        self._settings = settings

    @cached_property
    def _analyser(self) -> "Analyser":
        from saba.verdict.analysis import Analyser, AnalysisSettings

        return Analyser(AnalysisSettings(self._settings.model, links=False))

    @one_blas_thread()
    def any_of(self, items: list[str | bytes | Response]) -> list[Classification]:
        """A whole answer goes the way of a crawl's, where the status and headers have their say."""
        for item in items:
            if not isinstance(item, str | bytes | Mapping):
                raise SabaError(
                    f"A page must be text, bytes or a dict, not {type(item).__name__}; pass its markup."
                )
        markups = [item for item in items if isinstance(item, str | bytes)]
        captures = [capture_of(item) for item in items if not isinstance(item, str | bytes)]
        bare = iter(self.classify(markups) if markups else ())
        whole = (
            Classification(
                each.verdict,
                each.soft404_score or 0.0,
                each.language,
                english(each.reason),
                each.reason.code,
            )
            for each in (self._analyser.batch(captures) if captures else ())
        )
        return [next(bare if isinstance(item, str | bytes) else whole) for item in items]

    def classify(self, markups: list[str | bytes]) -> list[Classification]:
        # Stage by stage, since each stage would push the last one's tables out of the processor's cache.
        texts = (each if isinstance(each, str) else self._decode(each).text for each in markups)
        pages = [self._parse(text[:MAX_PAGE_LENGTH], links=False) for text in texts]
        judgements = self._judge_all(self._model, pages)
        languages = [page.plain_language for page in pages]
        return [
            Classification(
                said.verdict,
                said.soft404_score or 0.0,
                language and language.code,
                english(said.reason),
                said.reason.code,
            )
            for said, language in zip(judgements, languages, strict=True)
        ]

    def __call__(self, source: _Submission) -> _Classified:
        try:
            return self.batch([source])[0]
        except SabaError as error:
            return _Classified(fault=str(error))

    def batch(self, sources: list[_Submission]) -> list[_Classified]:
        """If this fails, the worker takes the sources one by one."""
        opened = [*map(_open, sources)]
        results = self.classify([markup for markup, _ in opened])
        return [_Classified(result, names) for result, (_, names) in zip(results, opened, strict=True)]


@lru_cache(maxsize=4)
def _loaded(model: Path | None, _changed: object) -> _Classifier:
    return _Classifier(_Settings(None if model is None else str(model)))


def _open(source: _Submission) -> tuple[str | bytes, dict[str, Any]]:
    """The page, and the `id` and `url` that came with it."""
    if source.fault:
        raise SabaError(source.fault)
    if not source.line:
        return source.data, {}
    row = decode_line(source.data, source.file, source.line)
    if not isinstance(row.get("html"), str):
        where = f"{source.file}, line {source.line}"
        raise SabaError(f"{where} has no text in an `html` field; put the page's markup there.")
    names = {key: row[key] for key in ("id", "url") if isinstance(row.get(key), str | int)}
    return row["html"], {
        key: without_credentials(each) if isinstance(each, str) else each for key, each in names.items()
    }


def _holds_pages(path: Path) -> bool:
    return bool(_HTML_NAME.search(path.name)) or is_json_lines_name(path)


def _sources(files: list[Path]) -> Iterator[_Submission]:
    for path in files:
        name = str(path).encode(errors="replace").decode()
        try:
            with open_decompressed(path) as file:
                start = file.peek(200)[:200]
                is_json = _JSON_START.match(start.replace(b"\0", b"")) and not _HTML_NAME.search(name)
                if is_json or is_json_lines_name(path):
                    yield from (_Submission(line, name, number) for number, line in split_lines(file, path))
                elif start.startswith(_NOT_A_PAGE):
                    raise SabaError(
                        f"{name} is neither HTML nor JSON Lines; for an archive, use `saba import`."
                    )
                else:
                    yield _Submission(file.read(MAX_PAGE_LENGTH), name)
        except SabaError as error:
            yield _Submission(b"", name, fault=str(error))
        except OSError as error:
            yield _Submission(
                b"", name, fault=f"{name} cannot be read ({error.strerror or error}); check it."
            )
