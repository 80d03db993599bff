"""What lies under the simulator's probe, and the mishaps that it can act out."""

from pydantic import Field
from PySide6.QtWidgets import QMenu, QWidget

from analysis.settings import Settings
from gui.acquisition.link import BenchLink
from gui.forms import SettingsForm
from gui.widgets import ComboBox, column, holding, label, menu_button, row, tip_text
from instrument.simulator.soils import SOILS, Mixture, Prop
from instrument.simulator.spectrometer import Rig

LAG_S = 1.5
DIMMED_LIGHT = 0.93


class Additions(Settings):
    urea_percent: float = Field(10, ge=0, le=100, title="Urea (%)", description="Of the soil's mass.")
    water_percent: float = Field(0, ge=0, le=60, title="Water (%)", description="Added to the air-dry soil.")


class SimulatorBox(QWidget):
    def __init__(self, link: BenchLink) -> None:
        super().__init__()
        self._link = link
        self.choice = ComboBox("probe")
        self.choice.set_choices(
            {
                "Automatic": "",
                **{name[0].upper() + name[1:]: str(name) for name in (*Prop, *SOILS)},
            }
        )
        self.choice.setToolTip(tip_text("Automatic puts there what each step needs: cap, panel or sample."))
        self.urea, self.water = (SettingsForm(Additions(), [name]) for name in Additions.model_fields)
        self._additions = holding(row(self.urea, self.water))
        self._additions.hide()
        faults = menu_button("Faults", {"Pull the cable": self._unplug}, "faults")
        self._add_switches(faults.menu())
        self.setLayout(column(row(label("Under the probe"), (self.choice, 1), faults), self._additions))
        for signal in (self.choice.currentIndexChanged, self.urea.changed, self.water.changed):
            signal.connect(self._choose)

    @property
    def _rig(self) -> Rig:
        return self._link.worker.bench.rig

    def _add_switches(self, menu: QMenu) -> None:
        lag, dim = menu.addAction("Answer slowly"), menu.addAction("Dim the lamp")
        lag.setCheckable(True)
        dim.setCheckable(True)
        lag.toggled.connect(lambda on: setattr(self._rig, "lag_s", LAG_S if on else 0.0))
        dim.toggled.connect(lambda on: setattr(self._rig, "light", DIMMED_LIGHT if on else 1.0))

    def _unplug(self) -> None:
        self._rig.readings_until_unplugged = 0

    def _choose(self) -> None:
        name = self.choice.currentData()
        self._additions.setVisible(name in SOILS)
        if name in SOILS:
            self._link.choose_specimen(
                Mixture(name, self.urea.value.urea_percent, self.water.value.water_percent)
            )
        else:
            self._link.choose_specimen(Prop(name) if name else None)
