"""A connected spectrometer with its dark and white: what may be measured, and what must be refused."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from analysis.errors import Cancelled, UserError
from analysis.spectra import Floats, Quantity, Spectra
from instrument.exposure import find_time_ms, peak_counts
from instrument.interface import Dark, Description, ScanSettings, Spectrometer
from instrument.referencing import Certificate, Exposure, References, change_between, dark_looks_lit

SATURATED_SHARE = 0.98
# A white with less than this share of the last one's light is taken for a soil left under the probe.
LEAST_SHARE_OF_LAST_WHITE = 0.8
REFERENCE_SCANS, REFERENCE_S = 8, 3.0
STABLE_CHANGE, STABLE_OVER_S = 0.002, 60.0


class LitDark(UserError):
    def __init__(self) -> None:
        super().__init__("The dark looks lit. Cap the probe or block the light, then take the dark again.")


class DimWhite(UserError):
    def __init__(self, share: float) -> None:
        super().__init__(
            f"The white looks dark: {share:.0%} of the panel's last reading. Is a soil under the probe? "
            "Put the clean panel there, unless the light has changed."
        )


@dataclass(frozen=True, eq=False)
class Frame:
    """`spectrum` is None until there is a white, and when the detector is saturated."""

    exposure: Exposure
    description: Description
    spectrum: Spectra | None


class Station:
    """One thread makes every call. A new connection is a new station, so it starts with no references."""

    description: Description

    def __init__(self, driver: Spectrometer[Any], settings: ScanSettings) -> None:
        self.driver = driver
        self.host = driver.host
        self.settings = settings
        self.certificate: Certificate | None = None
        self.dark: Exposure | None = None
        self.references: References | None = None
        self.connected_s = self.host.clock.now_s()
        self.temperature_c: float | None = None
        self.is_stable = False  # Whether the last two whites show that the lamp has settled.
        # The last white's mean signal for each unit of exposure. It may be set from an earlier day's.
        self.last_level: float | None = None
        self._last_white: References | None = None  # Outlives a new dark, but not new settings.
        self._expected_peak = 0.0
        self._last_counts: Floats | None = None
        self._configured = False

    def connect(self) -> None:
        self.driver.open()
        self.apply(self.settings)

    def apply(self, settings: ScanSettings) -> None:
        if settings == self.settings and self._configured:
            return
        self._configure(settings)
        self.settings = settings

    def _configure(self, settings: ScanSettings) -> None:
        self.dark = self.references = self._last_white = None
        self._expected_peak, self.last_level = 0.0, None
        self._configured = False
        self.driver.configure(settings)
        self.description = self.driver.describe()
        self._configured = True

    @property
    def can_auto_expose(self) -> bool:
        limits, full_scale = self.description.time_limits_ms, self.description.full_scale
        return self.driver.optimises_itself or (limits is not None and full_scale is not None)

    def auto_expose(self) -> None:
        """With the white panel under the probe. The dark and white must then be taken again."""
        self.dark = self.references = None
        try:
            best = self._best_settings()
        finally:
            self._configured = False  # The search has left the instrument at some other setting.
        self.apply(best)
        exposure = self.expose(1)
        self._expected_peak = peak_counts(exposure.counts) / exposure.gain

    def _best_settings(self) -> ScanSettings:
        if self.driver.optimises_itself:
            return self.driver.optimise(self.settings)
        limits_ms, full_scale = self.description.time_limits_ms, self.description.full_scale
        if limits_ms is None or full_scale is None:
            raise UserError("This instrument has no automatic exposure.")

        def trial(time_ms: float) -> Exposure:
            self._configure(self.settings.changed(integration_time_ms=time_ms, averages=1))
            return self.expose(1)

        time_ms = find_time_ms(trial, dict(self.settings)["integration_time_ms"], limits_ms, full_scale)
        return self.settings.changed(integration_time_ms=time_ms)

    def _restore_settings(self) -> None:
        """After a refused or cancelled change, the instrument may hold anything."""
        self.apply(self.settings)

    def expose(self, readings: int = 0, give_way: Callable[[], bool] = lambda: False) -> Exposure:
        """Average readings, testing each for saturation first. `give_way` can cancel between two."""
        self._restore_settings()
        self.driver.flush()
        total: Floats | float = 0.0
        saturated = False
        count = 1 if self.driver.averages_itself else readings or self.settings.averages
        for _ in range(count):
            self.host.check()
            if give_way():
                raise Cancelled
            reading = self.driver.read()
            counts = np.asarray(reading.counts, dtype=np.float64)
            if counts.shape != (len(self.description.axis),) or not np.isfinite(counts).all():
                raise UserError("The instrument sent a damaged spectrum. Try again, or reconnect it.")
            saturated |= reading.saturated or self._is_saturated(counts)
            total = total + counts / reading.gain
        self.temperature_c = reading.temperature_c
        mean = np.asarray(total) * (reading.gain / count)
        now_s = self.host.clock.now_s()
        return Exposure(mean, reading.gain, now_s, saturated, reading.temperature_c, reading.notes)

    def _expose_reference(self) -> Exposure:
        """Several scans' worth, as time allows: its noise becomes a fixed pattern in every later sample."""
        start_s, parts = self.host.clock.now_s(), [self.expose()]
        while len(parts) < REFERENCE_SCANS and not parts[-1].saturated:
            if (parts[-1].time_s - start_s) * (1 + 1 / len(parts)) > REFERENCE_S:
                break
            parts.append(self.expose())
        last = parts[-1]
        return replace(last, counts=np.mean([part.counts / part.gain for part in parts], axis=0) * last.gain)

    def _is_saturated(self, counts: Floats) -> bool:
        """A pixel that is stuck at full scale does not count. Only the dark shows which those are."""
        limit = SATURATED_SHARE * (self.description.full_scale or np.inf)
        if self.dark is not None:
            return bool(((counts >= limit) & (self.dark.counts < limit)).any())
        return bool((counts.max() if self.driver.dark is Dark.BUILT_IN else peak_counts(counts)) >= limit)

    def take_dark(self) -> None:
        """A white must follow, since the two are used as a pair."""
        if self.driver.dark is Dark.BUILT_IN:
            raise UserError("This instrument takes its own dark.")
        dark = self._expose_dark()
        if self._looks_lit(dark):
            raise LitDark
        self.dark, self.references = dark, None

    def _expose_dark(self) -> Exposure:
        if self.driver.dark is Dark.BY_HAND:
            return self._expose_reference()
        self._restore_settings()
        try:
            self.driver.set_light(False)
            return self._expose_reference()
        finally:
            with self.host.uninterrupted():
                self.driver.set_light(True)

    def _looks_lit(self, dark: Exposure) -> bool:
        return dark_looks_lit(dark.counts[: self.description.dark_bands], self.description.full_scale)

    @property
    def needs_dark(self) -> bool:
        return self.driver.dark is Dark.BY_HAND and self.dark is None

    def take_white(self, light_changed: bool = False) -> float | None:
        """Returns its change from the last white at these settings, as a fraction."""
        if self.needs_dark:
            raise UserError("Take the dark first.")
        if self.driver.dark is Dark.AUTOMATIC:
            fresh = self._expose_dark()
            if not self._looks_lit(fresh):
                self.dark = fresh
            elif self.dark is None or self.references:  # With no shutter, each white needs a capped dark.
                raise LitDark
        white = self._expose_reference()
        new = References(white, self.dark, self.description.dark_bands, self.description.nonlinearity)
        self._check_white(new)
        level = float(new.white_signal[: new.dark_bands].mean()) / self.settings.exposure
        if not light_changed:
            self._check_level(white, level)
        new = replace(new, panel=self._panel(self.certificate))
        change = None
        if last := self._last_white:
            change = change_between(last, new)
            if white.time_s - last.white.time_s >= STABLE_OVER_S:
                self.is_stable = change <= STABLE_CHANGE
        self.references = self._last_white = new
        self.last_level = level
        return change

    def _check_white(self, new: References) -> None:
        remedy = (
            "Use Auto exposure or a shorter time" if self.can_auto_expose else "Lower the gain or the lamp"
        )
        if new.white.saturated:
            raise UserError(f"The white is saturated. {remedy}, then take the references again.")
        if new.usable.mean() < 0.5:
            raise UserError("The white looks dark. Check the lamp, and put the white panel under the probe.")
        if new.dark_follows_the_lamp():
            self.dark = self.references = None
            raise LitDark

    def _check_level(self, white: Exposure, level: float) -> None:
        """One spectrum cannot tell a soil from the panel. Only an earlier reading of the panel can."""
        if self.last_level:
            share = level / self.last_level
        else:
            share = peak_counts(white.counts) / white.gain / (self._expected_peak or 1e-30)
        if share < LEAST_SHARE_OF_LAST_WHITE:
            raise DimWhite(share)

    def _panel(self, certificate: Certificate | None) -> Floats | float:
        if certificate is None or self.description.quantity is not Quantity.REFLECTANCE:
            return 1.0
        return certificate.on(self.description.axis)

    def use_certificate(self, certificate: Certificate | None) -> None:
        panel = self._panel(certificate)
        self.certificate = certificate
        if self.references:
            self.references = replace(self.references, panel=panel)

    def frame(self, give_way: Callable[[], bool] = lambda: False) -> Frame:
        """For the live view: nothing is refused."""
        exposure = self.expose(give_way=give_way)
        if self.references is None or exposure.saturated:
            return Frame(exposure, self.description, None)
        values = self.references.spectrum(exposure)
        return Frame(
            exposure, self.description, Spectra(values, self.description.axis, self.description.quantity)
        )

    def scan(self) -> Frame:
        """A frame that is fit to keep."""
        if self.references is None:
            raise UserError(
                "Take the dark and the white first." if self.needs_dark else "Take the white first."
            )
        frame = self.frame()
        if frame.exposure.saturated:
            raise UserError(
                "The scan is saturated and was not saved. Tilt a shiny sample, or shorten the exposure."
            )
        if np.array_equal(frame.exposure.counts, self._last_counts):  # type: ignore[arg-type]
            raise UserError("The instrument repeated its last spectrum, which was not saved. Connect again.")
        self._last_counts = frame.exposure.counts
        return frame

    def close(self) -> None:
        self.dark = self.references = None
        with self.host.uninterrupted():
            self.driver.close()
