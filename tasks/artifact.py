"""The Prefect artifact that each run leaves, however it ends."""

import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from prefect.artifacts import create_markdown_artifact
from prefect.context import FlowRunContext

from oceancarbon.errors import OceanCarbonError
from oceancarbon.store.location import redact
from oceancarbon.store.pieces import Result


@dataclass
class Account:
    """What a run has to tell. Only `headline` is Markdown; all else is shown as it is written."""

    headline: str = "Finished"
    summary: str = ""
    report: str = ""
    scores: dict[str, str] = field(default_factory=dict)
    checks: list[Result] = field(default_factory=list)

    def describe(self, version_url: str, verdict: Result) -> None:
        self.report = f"{version_url}/report.html"
        self.scores, self.checks = verdict.get("facts", {}), verdict.get("checks", [])

    def markdown(self) -> str:
        scores = [f"- {_literal(name)}: {_literal(value)}" for name, value in self.scores.items()]
        checks = [
            f"- {'passed' if check['passed'] else '**failed**'} {_literal(check['name'])}: {_literal(check['detail'])}"
            for check in self.checks
        ]
        paragraphs = [
            f"## {self.headline}",
            _literal(self.summary),
            self.report and f"Report: {_literal(self.report)}",
            "\n".join(["### Scores", *scores]) if scores else "",
            "\n".join(["### Checks", *checks]) if checks else "",
        ]
        return "\n\n".join(filter(None, paragraphs))


def _literal(text: str) -> str:
    """A code span, in which Markdown reads no link, image or HTML."""
    line = " ".join(str(text).splitlines()).strip()
    fence = "`" * (1 + max(map(len, re.findall("`+", line)), default=0))
    return line and f"{fence} {line} {fence}"


@contextmanager
def accounted(name: str) -> Iterator[Account]:
    """Leave the account as the artifact `name` when the block ends, if it runs in a flow."""
    account = Account()
    try:
        yield account
    except Exception as error:
        # Only our own messages are known to hold no secret.
        cause = str(error) if isinstance(error, OceanCarbonError) else f"{type(error).__name__}; see the log"
        account.headline, account.summary = "Failed", redact(cause)
        _leave(name, account)
        raise
    _leave(name, account)


def _leave(name: str, account: Account) -> None:
    if FlowRunContext.get() is None:
        return
    try:
        create_markdown_artifact(account.markdown(), re.sub("[^a-z0-9]", "-", name.lower()), account.headline)
    except Exception as error:  # It must neither fail a run that has published, nor hide why one has not.
        warnings.warn(f"Prefect did not take the run's artifact ({type(error).__name__}).", stacklevel=1)
