"""Texas Instruments NIRscan and InnoSpectra CSV: settings, then a column for each quantity."""

from analysis.errors import UserError
from projects.formats import columns
from projects.formats.batch import Found
from projects.formats.parts import require_bands, time_in
from projects.tables import TextTable

NAME = "NIRscan"


def _settings(table: TextTable) -> dict[str, str]:
    return {row[0].lower(): row[1] for row in table.titles if len(row) > 1}


def recognises(table: TextTable) -> bool:
    return "scan config name:" in _settings(table)


def read(table: TextTable) -> list[Found]:
    settings = _settings(table)
    if columns.quantity_column(table) is None:
        raise UserError("It holds only intensities. Export the scan as absorbance or reflectance.")
    [found] = columns.read(table)
    require_bands(len(found.positions), settings.get("digital resolution:"))
    label = found.labels[0]
    label.instrument = f"NIRscan {settings.get('serial number:', '')}".strip()
    label.time = time_in(settings.get("data date-time:", ""), "ymd") or time_in(
        settings.get("host date-time:", ""), "dmy"
    )
    return [found]
