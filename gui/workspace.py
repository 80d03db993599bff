"""What the window's parts share: the open project, the picked samples, the chosen models and the jobs."""

import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, QTimer, Signal

from analysis.errors import Cancelled, UserError
from analysis.progress import Progress
from gui.jobs import Jobs, wait_for
from projects.log import explain
from projects.preferences import preference, remember_project, set_preference
from projects.records import TABLES, Result, SavedModel, Scan
from projects.store import HistoryEntry, Project, Records

SHORTEST_IDLE_MS = 2000
# A large project takes long to fold, so it waits for a longer pause.
IDLE_OVER_FOLD_TIME = 20
JOB_GRACE_S = 2.0


def _is_carried(saved: SavedModel, models: Records[SavedModel]) -> bool:
    """A model that was carried to other scans is not meant for those that its original serves."""
    original = models.get(saved.parent or "")
    return original is not None and original.name != saved.name


class Workspace(QObject):
    """Its signals arrive on the GUI thread."""

    project_opened = Signal()
    # The set of tables that changed, such as {"samples", "scans"}. After `project_opened`, all of them.
    changed = Signal(object)
    # The HistoryEntry of each change, sent before `changed`. `entry.before` has the UUIDs that it touched.
    committed = Signal(object)
    # The frozenset of the picked samples' UUIDs. Use `pick`.
    picked = Signal(object)
    # From the acquisition panel: Spectra of one row, or None when there is no live spectrum.
    live_spectrum = Signal(object)
    # From the acquisition panel: the list of saved scans of one measurement of one sample.
    sample_measured = Signal(object)
    # The list of Results that were stored for that measurement, one for each chosen model.
    results_ready = Signal(object)
    chosen_models_changed = Signal()
    noted = Signal(str)
    failed = Signal(str)

    def __init__(self, project: Project | None = None) -> None:
        super().__init__()
        self.jobs = Jobs(self.show_error)
        # Until one is open, an empty project that refuses edits.
        self.project = Project(Path("No project"))
        self.picked_samples: frozenset[str] = frozenset()
        # From the acquisition panel: the instrument and moisture state of the live spectrum.
        self.live_conditions: dict[str, str] = {}
        self._model_ticks: dict[str, bool] = {}
        self._idle = QTimer(self, singleShot=True, interval=SHORTEST_IDLE_MS)
        self._idle.timeout.connect(self._fold)
        self.sample_measured.connect(self._store_results)
        if project:
            self._adopt(project)

    def notify(self, text: str) -> None:
        """A passing line in the status bar."""
        self.noted.emit(text)

    def show_error(self, error: BaseException) -> None:
        self.failed.emit(explain(error))

    @contextmanager
    def reporting(self) -> Iterator[None]:
        """Around a quick operation on the GUI thread: what the user can put right is shown, not raised."""
        try:
            yield
        except (UserError, OSError) as error:
            self.show_error(error)

    def pick(self, sample_uuids: Iterable[str]) -> None:
        if (uuids := frozenset(sample_uuids)) != self.picked_samples:
            self.picked_samples = uuids
            self.picked.emit(uuids)

    @property
    def chosen_models(self) -> list[SavedModel]:
        """Those that predict: each property's newest model, unless the user has ticked otherwise."""
        models, ticks = self.project.models, self._model_ticks
        newest = {saved.property: saved.uuid for saved in models if not _is_carried(saved, models)}
        return [
            saved
            for saved in self.project.models
            if ticks.get(saved.uuid, newest.get(saved.property) == saved.uuid)
        ]

    def choose_model(self, saved: SavedModel, is_chosen: bool) -> None:
        self._model_ticks[saved.uuid] = is_chosen
        set_preference(f"models of {self.project.uuid}", self._model_ticks)
        self.chosen_models_changed.emit()

    def open_project(
        self, path: Path, *, create: bool = False, then: Callable[[], object] | None = None
    ) -> None:
        """The present project stays open if this one cannot be opened."""
        if self.project.is_open and path.resolve() == self.project.path:
            if then:
                then()
            return

        def opened(project: Project) -> None:
            self._leave_project()
            self._adopt(project)
            if then:
                then()

        closing = [job for job in self.jobs.active if job.key == path.resolve()]

        def work(progress: Progress) -> Project:
            wait_for(closing, 0)
            project = Project.open(path, create=create)
            try:
                progress(1)
            except Cancelled:
                project.close()
                raise
            return project

        self.jobs.start(f"Opening {path.name}", work, opened, key="open")

    def close(self) -> None:
        """Raises what went wrong meanwhile, since the window is no longer there to show it."""
        self._idle.stop()
        self._leave_project()
        self.jobs.wait(0)
        failed = [job for job in self.jobs.active if job.must_finish and job.failure and not job.is_cancelled]
        for job in failed:
            job.cancel()
        if failed:
            raise UserError(" ".join(explain(job.failure) for job in failed if job.failure))

    def _leave_project(self) -> None:
        """It closes once its jobs have ended, so that an edit which is under way is kept."""
        self.jobs.cancel_all()
        project, running = self.project, list(self.jobs.active)

        def work(progress: Progress) -> None:
            wait_for(running, JOB_GRACE_S)
            project.close()

        if not any(job.key == project.path for job in running):
            self.jobs.start("", work, key=project.path, must_finish=True)

    def _adopt(self, project: Project) -> None:
        self.project = project
        project.listeners.append(lambda entry: self.jobs.post(lambda: self._on_commit(project, entry)))
        remember_project(project.path)
        self._model_ticks = preference(f"models of {project.uuid}", {})
        self.picked_samples = frozenset()
        self._idle.start(SHORTEST_IDLE_MS)
        self.project_opened.emit()
        self.changed.emit(set(TABLES))
        self.picked.emit(self.picked_samples)
        self.chosen_models_changed.emit()

    def _on_commit(self, project: Project, entry: HistoryEntry) -> None:
        if project is not self.project or not project.is_open:
            return
        self._idle.start()
        self.committed.emit(entry)
        self.changed.emit(set(entry.before))
        if "samples" in entry.before:
            self.pick(uuid for uuid in self.picked_samples if uuid in project.samples)
        if "models" in entry.before:
            self.chosen_models_changed.emit()

    def _fold(self) -> None:
        project = self.project

        def work(progress: Progress) -> int:
            start_s = time.monotonic()
            project.fold()
            return max(SHORTEST_IDLE_MS, round(1000 * IDLE_OVER_FOLD_TIME * (time.monotonic() - start_s)))

        if not project.is_folded:
            self.jobs.start("", work, self._idle.setInterval, key="fold")

    def _store_results(self, scans: Sequence[Scan]) -> None:
        project, models = self.project, self.chosen_models

        def work(progress: Progress) -> list[Result]:
            from projects.predicting import record_results

            results = []
            for saved in models:
                try:
                    results += record_results(project, [saved], [scans])
                except UserError as error:  # One unsuitable model must not cost the others' results.
                    self.jobs.post(partial(self.failed.emit, f"{saved.name} gave no result. {error}"))
            return results

        def ready(results: list[Result]) -> None:
            if project is self.project:
                self.results_ready.emit(results)

        if models:
            self.jobs.start("", work, ready, must_finish=True)
