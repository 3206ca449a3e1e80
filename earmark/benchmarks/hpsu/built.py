"""A set that `earmark build` made is scored by HPSU's rules, but goes by its own name and is never ranked."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from earmark.benchmarks.base.paper import Paper
from earmark.errors import InputError, counted, name_some
from earmark.loaders.hpsu import built, files
from earmark.results import Figures
from earmark.verdicts import Verdict, accuracy


@dataclass(frozen=True)
class BuiltSet:
    name: str
    is_reviewed: bool

    @classmethod
    def in_folder(cls, folder: Path | None, config: str) -> BuiltSet | None:
        manifest = files.built_facts(folder) if folder else None
        if manifest is None:
            return None
        # Reviewers see the questions, and never the pairs.
        return cls(manifest["name"], config != "hpsc" and manifest.get("review_status") == built.REVIEWED)

    @classmethod
    def of(cls, verdicts: Sequence[Verdict]) -> BuiltSet | None:
        names = {verdict.row.get("built_set") for verdict in verdicts}
        if len(names) > 1:
            mixed = name_some(sorted(name or "HPSU" for name in names))
            raise InputError(f"These rows come from different sets: {mixed}.", remedy="Score each by itself.")
        if not any(names):
            return None
        return cls(str(names.pop()), all(verdict.row["review_status"] == built.REVIEWED for verdict in verdicts))

    @property
    def title(self) -> str:
        return f"{self.name} [{built.REVIEWED if self.is_reviewed else built.UNREVIEWED}]"

    def marked(self, figures: Figures, verdicts: Sequence[Verdict]) -> Figures:
        """HPSU's figures for these verdicts, with what a reader must know of the set."""
        unreviewed = sum(verdict.row["review_status"] != built.REVIEWED for verdict in verdicts)
        needing_audio = [verdict for verdict in verdicts if not verdict.row["answerable_from_text"]]
        warning = (
            f"{self.name} is a built set, not HPSU: {unreviewed:,} of its {counted(len(verdicts), 'question')} here "
            f"{'is' if unreviewed == 1 else 'are'} model-labelled and unreviewed, so the answers may be wrong."
        )
        return {
            **figures,
            "built_set": {
                "name": self.name,
                "unreviewed": unreviewed,
                "answerable_from_text": len(verdicts) - len(needing_audio),
                "needing_audio": accuracy(needing_audio, over_tasks=True),
            },
            "setup": {"set": self.name, "labels": "reviewed" if self.is_reviewed else "unreviewed"},
            "unranked": [f"built set {self.title}"],
            "warnings": [*([warning] if unreviewed else []), *figures["warnings"]],
        }


@cache
def declaration(plain: Any, found: BuiltSet | None) -> Any:
    """A class for each set, since reports and comparisons tell benchmarks apart by their class."""
    if found is None:
        return plain
    licence = "the terms of its recordings, and of the models that labelled it"
    own = {"built_set": found, "title": found.title, "licence": licence, "homepage": "", "hub_id": None}
    return type("Built", (plain,), {**own, "paper": Paper})  # HPSU's own table is for its two languages
