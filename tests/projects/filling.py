"""Puts spectra into a project without going through a file."""

from projects.records import Property, Sample, Scan


def fill(project, spectra, y, name="clay", unit="%", **scan_details):
    """Row n becomes a scan of the sample Sn, which is made if it is missing."""
    samples = []
    with project.edit("Fill") as edit:
        if not project.properties.by(name):
            edit.put(Property(name=name, unit=unit))
        for row, value in enumerate(y):
            new = Sample(sample_id=f"S{row}", values={name: value}, fields={"site": f"site {row // 6}"})
            samples += project.samples.by(new.sample_id) or [new]
        edit.put(*samples)
        scans = [Scan(sample=sample.uuid, quantity=spectra.quantity, **scan_details) for sample in samples]
        edit.add_scans(scans, spectra)
    return samples
