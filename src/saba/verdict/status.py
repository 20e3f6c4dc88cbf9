"""The verdict on an answer by its status or failure, before anyone reads the page."""

from saba.records import Failure, Judgement, Verdict

_FAILURES = {
    Failure.DNS: "the host name does not resolve",
    Failure.CONNECT: "the server accepts no connection",
    Failure.TLS: "the TLS handshake failed",
    Failure.CERTIFICATE: "the certificate is not valid",
    Failure.TIMEOUT: "the server did not answer in time",
    Failure.RESET: "the server broke the connection",
    Failure.PROTOCOL: "the answer is not valid HTTP",
    Failure.PROXY: "the proxy could not reach the server",
    Failure.BAD_URL: "the URL cannot be asked for",
    Failure.PRIVATE_ADDRESS: "the host is at a private address (--allow-private permits it)",
    Failure.DECODING: "the body cannot be decompressed",
    Failure.PARSE_LIMIT: "the page could not be read",
}
_BY_STATUS = {
    304: Verdict.OK,
    401: Verdict.LOGIN,
    403: Verdict.BLOCKED,
    404: Verdict.NOT_FOUND,
    410: Verdict.NOT_FOUND,
    429: Verdict.BLOCKED,
    451: Verdict.BLOCKED,
}
_BY_HUNDRED = {2: Verdict.OK, 3: Verdict.REDIRECT}


def verdict_of_status(status: int) -> Verdict:
    return _BY_STATUS.get(status) or _BY_HUNDRED.get(status // 100, Verdict.ERROR)


def judge_status(status: int | None, failure: Failure | None = None, detail: str = "") -> Judgement:
    if failure is not None and (status is None or verdict_of_status(status) == Verdict.OK):
        reason = f"{_FAILURES[failure]}: {detail}" if detail else _FAILURES[failure]
        if failure == Failure.PRIVATE_ADDRESS:
            return Judgement(Verdict.NOT_FETCHED, reason)
        unreadable = failure in (Failure.DECODING, Failure.PARSE_LIMIT)
        return Judgement(Verdict.ERROR if unreadable else Verdict.UNREACHABLE, reason)
    if status is None:
        return Judgement(Verdict.OK, "stored without a status")
    return Judgement(verdict_of_status(status), f"status {status}")
