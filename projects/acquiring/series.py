"""Measures a list of samples without the window, asking for each thing to be put under the probe."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from analysis.errors import UserError
from instrument.interface import Dark, Disconnected
from instrument.station import LitDark
from projects.acquiring.bench import Bench, Request
from projects.acquiring.outcome import Outcome
from projects.acquiring.watching import collect
from projects.acquiring.worklist import id_list
from projects.records import Scan

TRIES = 3
CAP = "Cap the probe for the dark"


@dataclass(frozen=True)
class Series:
    """`ask` returns once the user has done what it says. `tell` shows a note."""

    bench: Bench
    ask: Callable[[str], None] = lambda text: None
    tell: Callable[[str], None] = lambda text: None

    def _step(self, instruction: str, action: Callable[[], Outcome]) -> Outcome:
        """A refusal comes with advice, so the user gets a few tries."""
        for _ in range(TRIES - 1):
            self.ask(instruction)
            try:
                return action()
            except Disconnected:
                raise
            except UserError as error:
                self.tell(str(error))
        self.ask(instruction)
        return action()

    def take_references(self, light_changed: bool = False) -> None:
        bench, station = self.bench, self.bench.connected_station()
        panel = "Put the white panel (or the blank) in place"
        if station.driver.dark is Dark.BY_HAND:
            if station.can_auto_expose and not bench.exposure_is_set:
                self._step(f"{panel} to set the exposure", bench.auto_expose)
            self._step(CAP, bench.take_dark)

        def white() -> Outcome:
            try:
                return bench.take_white(light_changed)
            except LitDark as error:  # Such as from a unit that turns out to have no shutter.
                self.tell(str(error))
            self._step(CAP, bench.take_dark)
            self.ask(panel)
            return bench.take_white(light_changed)

        self.tell(self._step(panel, white).text)

    def measure(self, requests: list[Request]) -> Iterator[list[Scan]]:
        """Yields each sample's scans once they are on the disk."""
        if self.bench.feed:
            yield from self._await_files([request.sample_id for request in requests])
            return
        for request in requests:
            if self.bench.white_age_s is None or self.bench.white_is_old:
                self.take_references()
            yield self._measure_one(request)

    def _await_files(self, sample_ids: list[str]) -> Iterator[list[Scan]]:
        assert self.bench.feed
        self.tell(f"Waiting for a new file for each of: {id_list(sample_ids)}.")
        while sample_ids:
            if outcome := collect(self.bench, sample_ids):
                self.tell(outcome.text)
                yield from outcome.finished
            self.bench.host.wait(self.bench.feed.poll_interval_s)

    def _measure_one(self, request: Request) -> list[Scan]:
        bench = self.bench
        if not bench.continues(request):
            bench.finish()
        for number in range(1, bench.rules.replicates + TRIES + 1):
            outcome = self._step(
                f"Pack {request.sample_id} for scan {number}", lambda: bench.measure(request)
            )
            if outcome.warning:
                self.tell(f"{request.sample_id}: {outcome.text}")
            if outcome.finished:
                return outcome.finished[-1]
        outcome = bench.finish()
        if not outcome.finished:
            raise UserError(outcome.text)
        self.tell(f"{request.sample_id} did not give {bench.rules.replicates} replicates that agree.")
        return outcome.finished[-1]
