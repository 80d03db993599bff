"""Stores a scan with all that made it, and computes its spectrum again from that alone."""

from dataclasses import dataclass
from typing import Any

from analysis.errors import UserError
from analysis.spectra import Axis, Floats, Quantity, Spectra
from instrument.referencing import Certificate, Exposure, References
from instrument.station import Frame, Station
from projects.records import Reference, Sample, Scan, now, replace
from projects.store import Project, Transaction


def instrument_name(station: Station) -> str:
    return f"{station.description.model} {station.description.serial}".strip()


def _settings(station: Station, exposure: Exposure) -> dict[str, Any]:
    return station.settings.model_dump(mode="json") | {
        "driver": station.driver.name,
        "reading": {"gain": exposure.gain, "temperature_c": exposure.temperature_c} | exposure.notes,
    }


def add_certificate(edit: Transaction, project: Project, certificate: Certificate) -> None:
    if certificate.uuid not in project.references:
        record = Reference(
            uuid=certificate.uuid,
            kind="certificate",
            time=now(),
            operator=project.operator,
            settings={"serial": certificate.serial, "date": certificate.date},
        )
        edit.add_reference(record, certificate.reflectance.axis, certificate.reflectance.values)


def stored_certificate(project: Project, uuid: str) -> Certificate:
    record = project.references[uuid]
    spectrum = Spectra(_counts(project, record), project.axis(record.axis), Quantity.REFLECTANCE)
    return Certificate(spectrum, record.settings["serial"], record.settings["date"], uuid)


@dataclass(frozen=True)
class TakenReferences:
    """The dark and white as records. They follow the instrument into whichever project is open."""

    records: tuple[tuple[Reference, Floats], ...]
    axis: Axis

    @classmethod
    def of(cls, station: Station, references: References, operator: str) -> "TakenReferences":
        referencing = {
            "dark_bands": references.dark_bands,
            "nonlinearity": references.nonlinearity,
            "optics": station.settings.optics,
            "level": station.last_level,
        }
        records = tuple(
            (
                Reference(
                    uuid=exposure.uuid,
                    kind=kind,
                    time=now(),
                    instrument=instrument_name(station),
                    operator=operator,
                    settings=_settings(station, exposure) | (referencing if kind == "white" else {}),
                ),
                exposure.counts,
            )
            for kind, exposure in (("dark", references.dark), ("white", references.white))
            if exposure is not None
        )
        return cls(records, station.description.axis)

    @property
    def white(self) -> Reference:
        return self.records[-1][0]

    def drifted_from(self, last: Reference, change: float) -> "TakenReferences":
        drift = {"drifted_from": last.uuid, "drift": change}
        white = replace(self.white, settings=self.white.settings | drift)
        return TakenReferences((*self.records[:-1], (white, self.records[-1][1])), self.axis)

    def add(self, edit: Transaction, project: Project) -> None:
        for record, counts in self.records:
            if record.uuid not in project.references:
                edit.add_reference(record, self.axis, counts)


def add_scan(
    edit: Transaction, project: Project, station: Station, frame: Frame, sample: Sample, **details: Any
) -> Scan:
    """`details` are further fields of the scan. Its `settings` are added to the instrument's."""
    references, spectrum = station.references, frame.spectrum
    assert references and spectrum
    settings = _settings(station, frame.exposure) | details.pop("settings")
    if station.certificate and spectrum.quantity is Quantity.REFLECTANCE:
        add_certificate(edit, project, station.certificate)
        settings["certificate"] = station.certificate.uuid
    scan = Scan(
        sample=sample.uuid,
        quantity=spectrum.quantity,
        time=now(),
        instrument=instrument_name(station),
        operator=project.operator,
        settings=settings,
        dark=references.dark.uuid if references.dark else None,
        white=references.white.uuid,
        **details,
    )
    return edit.add_scans([scan], spectrum, frame.exposure.counts)[0]


def _counts(project: Project, record: Scan | Reference) -> Floats:
    counts = project.counts(record)
    if counts is None:
        raise UserError("This scan was imported, so it has no raw counts to compute from.")
    return counts


def _exposure(project: Project, record: Scan | Reference) -> Exposure:
    return Exposure(_counts(project, record), record.settings["reading"]["gain"])


def recompute_spectrum(project: Project, scan: Scan) -> Spectra:
    """From the stored counts of the scan, its dark and its white. Equals the stored one in float32."""
    exposure = _exposure(project, scan)
    axis, white = project.axis(scan.axis), project.references[scan.white or ""]
    certificate = scan.settings.get("certificate")
    references = References(
        _exposure(project, white),
        _exposure(project, project.references[scan.dark]) if scan.dark else None,
        white.settings["dark_bands"],
        tuple(white.settings["nonlinearity"]),
        stored_certificate(project, certificate).on(axis) if certificate else 1.0,
    )
    return Spectra(references.spectrum(exposure), axis, scan.quantity)


def drifted_whites(project: Project) -> dict[str, float]:
    """By UUID, the whites from which the next one differed by more than the limit, and by how much."""
    whites = project.references.by("white")
    return {one.settings["drifted_from"]: one.settings["drift"] for one in whites if "drift" in one.settings}
