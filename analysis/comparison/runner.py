"""Runs a comparison: every split of every candidate, then what only the leaders need."""

import hashlib
import json
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import chain
from typing import Any, Protocol

import numpy as np
from pydantic import Field

from analysis.calibration import usable_spectra
from analysis.comparison.candidates import STANDARD_MODELS, Candidate, candidates_for
from analysis.comparison.leaderboard import Leaderboard, Ranking, Row
from analysis.comparison.pools import Arguments, Pool
from analysis.comparison.pretreatments import pretreated
from analysis.comparison.splits import check_size, draw_splits, inner_fold_count, split_for_test
from analysis.comparison.trials import Trial
from analysis.dataset import Dataset, split
from analysis.errors import UserError
from analysis.frozen import freeze
from analysis.progress import Progress
from analysis.recipe import Recipe, Split
from analysis.scaling import varies
from analysis.settings import Settings
from analysis.spectra import Ints, Spectra

UPDATE_INTERVAL_S = 0.25
# Rough relative costs of a trial, which keep the progress bar even.
COSTS = {"plsr": 1, "pcr": 4, "cubist": 8, "lasso": 20}
USUAL_COST = 250
# The rows to fit on, and those to score on. With none to score on, the first are cross-validated.
Part = tuple[Ints, Ints | None]


class Cache(Protocol):
    def get(self, key: str, /) -> Trial | None: ...

    def __setitem__(self, key: str, trial: Trial, /) -> None: ...


def _digest(*things: Any) -> str:
    digest = hashlib.sha256()
    for thing in things:
        if isinstance(thing, np.ndarray):
            digest.update(f"{thing.dtype.str}{thing.shape}".encode())
            digest.update(np.ascontiguousarray(thing).data)
        else:
            digest.update(json.dumps(thing).encode())
    return digest.hexdigest()[:32]


class Plan(Settings):
    """Names of pre-treatments and models may hold the wildcard `*`."""

    pretreatments: tuple[str, ...] = ("*",)
    models: tuple[str, ...] = tuple(STANDARD_MODELS)
    keeps_test_set: bool = True
    where: dict[str, str] = Field({})
    group_by: str = ""
    seed: int = Field(0, ge=0, lt=2**31)


class Comparison:
    def __init__(self, dataset: Dataset, plan: Plan) -> None:
        groups = dataset.groups(plan.group_by)
        check_size(groups)
        if not varies(dataset.y):
            raise UserError(f"{dataset.property} is the same in every sample, so there is nothing to learn.")
        self.plan = plan
        self._recipe = Recipe(
            regressor=STANDARD_MODELS["plsr"],
            split=split_for_test(groups) if plan.keeps_test_set else Split(),
            where=plan.where,
            group_by=plan.group_by,
            seed=plan.seed,
        )
        self.dataset = replace(dataset, spectra=usable_spectra(dataset, self._recipe))
        self.training = self.dataset.training(self._recipe)
        self.candidates = tuple(candidates_for(self.dataset.spectra, plan.pretreatments, plan.models))
        self.ranked_rows, self.test_rows = map(np.flatnonzero, split(dataset, self._recipe, dataset.spectra))
        self.splits = draw_splits(self.ranked_rows, groups, plan.seed)
        self._rows: dict[Candidate, Row] = {}
        self._treated: dict[str, Spectra | UserError] = {}

    @property
    def data_key(self) -> str:
        """Names the cache that these data may use."""
        training, spectra = self.training, self.training.spectra
        kind = spectra.axis.positions, spectra.axis.unit, spectra.quantity
        return _digest(spectra.values, *kind, training.y, training.groups, training.seed)

    def recipe(self, candidate: Candidate) -> Recipe:
        """It calibrates on the samples of the ranking, and is tested on the same test set."""
        return self._recipe.changed(
            description=f"{candidate.name}, picked from {len(self.candidates)} combinations.",
            steps=candidate.steps,
            regressor=candidate.regressor,
            folds=inner_fold_count(len(self.ranked_rows)),
        )

    @property
    def leaderboard(self) -> Leaderboard:
        rows = tuple(self._rows[candidate] for candidate in self.candidates if candidate in self._rows)
        return Leaderboard(self.candidates, rows, len(self.training), len(self.test_rows))

    def run(
        self,
        ranking: Ranking,
        pool: Pool,
        cache: Cache,
        progress: Progress,
        show: Callable[[Leaderboard], None] = lambda leaderboard: None,
    ) -> Leaderboard:
        """May be called again, to go on after `Cancelled` or to complete the leaders of another ranking."""
        self._show, self._shown_s = show, 0.0
        self._shown: dict[Candidate, Row] = {}
        try:
            left = [candidate for candidate in self.candidates if candidate not in self._rows]
            for candidate, trials in self._trials(left, self.splits, pool, cache, progress.part(0, 0.93)):
                failure = trials[0].get("failure", "")
                self._rows[candidate] = Row(candidate, () if failure else trials, failure)
            self._cross_validate_leaders(ranking, pool, cache, progress.part(0.93, 0.99))
            self._test_winner(ranking, pool, cache, progress.part(0.99, 1))
        finally:
            self._treated.clear()
            show(self.leaderboard)
        return self.leaderboard

    def _cross_validate_leaders(self, ranking: Ranking, pool: Pool, cache: Cache, progress: Progress) -> None:
        """Folds that tune nothing, as Cubist's, are run only for rows shown or ranked by them."""
        leaders = self.leaderboard.ranked(ranking)[
            : None if ranking.on == "cross_validation" else ranking.top
        ]
        lacking = [row.candidate for row in leaders if row.trials and "cross_validation" not in row.means]
        parts = [(rows, None) for rows, _ in self.splits]
        for candidate, trials in self._trials(lacking, parts, pool, cache, progress, "Cross-validating "):
            row = self._rows[candidate]
            if failure := trials[0].get("failure"):
                self._rows[candidate] = replace(row, remark=f"Its cross-validation failed: {failure}")
            else:
                both = tuple(trial | folds for trial, folds in zip(row.trials, trials, strict=True))
                self._rows[candidate] = replace(row, trials=both)

    def _test_winner(self, ranking: Ranking, pool: Pool, cache: Cache, progress: Progress) -> None:
        winner = self.leaderboard.ranked(ranking)[0]
        if winner.failure or not len(self.test_rows):
            return
        part = self.ranked_rows, self.test_rows
        for candidate, (trial,) in self._trials(
            [winner.candidate], [part], pool, cache, progress, "Testing "
        ):
            remark = f"Its test failed: {trial['failure']}" if "failure" in trial else winner.remark
            self._rows[candidate] = replace(winner, test=trial.get("validation"), remark=remark)

    def _spectra(self, candidate: Candidate, progress: Progress) -> Spectra | UserError:
        if candidate.pretreatment not in self._treated:
            treated: Spectra | UserError
            try:
                treated = pretreated(self.training.spectra, candidate.steps, progress)
            except UserError as error:
                treated = error
            self._treated[candidate.pretreatment] = treated
        return self._treated[candidate.pretreatment]

    def _trials(
        self,
        candidates: Sequence[Candidate],
        parts: Sequence[Part],
        pool: Pool,
        cache: Cache,
        progress: Progress,
        verb: str = "",
    ) -> Iterator[tuple[Candidate, tuple[Trial, ...]]]:
        """Each candidate as it is finished, with a trial for each part, or with one that failed."""
        part_keys = [_digest(*part) for part in parts]
        keys, found = {}, {}
        for candidate in candidates:
            settings = [freeze(method)[0] for method in (*candidate.steps, candidate.regressor)]
            keys[candidate] = [_digest(settings, part_key) for part_key in part_keys]
            found[candidate] = [cache.get(key) for key in keys[candidate]]
        costs = {
            candidate: COSTS.get(candidate.regressor.frozen_kind, USUAL_COST) for candidate in candidates
        }
        total = sum(costs.values()) * len(parts)
        done = sum(costs[candidate] * sum(map(bool, found[candidate])) for candidate in candidates)
        ready = [candidate for candidate in candidates if all(found[candidate])]
        unfinished = {candidate: None for candidate in candidates if not all(found[candidate])}

        def note(candidate: Candidate, index: int, trial: Trial) -> None:
            nonlocal done
            done += costs[candidate]
            if candidate in unfinished:
                found[candidate][index] = trial
                if "failure" in trial:  # Not cached, as its cause may pass.
                    found[candidate] = [trial]
                else:
                    cache[keys[candidate][index]] = trial
                if all(found[candidate]):
                    del unfinished[candidate]
                    ready.append(candidate)

        def tasks() -> Iterator[tuple[tuple[Candidate, int], Arguments]]:
            for candidate in list(unfinished):
                for index, part in enumerate(parts):
                    if candidate not in unfinished or found[candidate][index]:
                        continue
                    at = done / total
                    spectra = self._spectra(candidate, progress.part(at, at, verb + candidate.name))
                    if isinstance(spectra, UserError):
                        note(candidate, index, Trial(failure=str(spectra)))
                    else:
                        training = self.training.with_spectra(spectra)
                        yield (candidate, index), (candidate.regressor, training, *part)

        for answer in chain([None], pool.run(tasks()), [None]):
            if answer:
                note(*answer[0], answer[1])
            for candidate in ready:
                yield candidate, tuple(trial for trial in found[candidate] if trial)
            ready.clear()
            self._update()
            if unfinished:
                count = f"{len(self._rows)} of {len(self.candidates)} done"
                progress(done / total, pool.remark or f"{verb}{next(iter(unfinished)).name} ({count})")

    def _update(self) -> None:
        if self._rows != self._shown and time.monotonic() - self._shown_s > UPDATE_INTERVAL_S:
            self._shown, self._shown_s = dict(self._rows), time.monotonic()
            self._show(self.leaderboard)
