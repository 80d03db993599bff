"""The small dialogs that ask for a name or a reason."""

from collections.abc import Callable, Sequence
from functools import partial

from pydantic import Field
from PySide6.QtWidgets import QPlainTextEdit, QWidget

from analysis.settings import Settings
from gui.dialogs import FormDialog
from gui.workspace import Workspace
from projects.records import Property, Sample, Scan
from projects.samples import columns, editing
from projects.samples.cells import Column, Kind
from projects.wording import counted

_UNDO = "Undo, in the Edit menu, takes it back."


class _Reason(Settings):
    reason: str = Field("", title="Reason")


class _NewId(Settings):
    sample_id: str = Field("", title="Sample ID")
    reason: str = Field("", title="Reason")


class _Name(Settings):
    name: str = Field("", title="Name")


class _PropertyLabels(_Name):
    unit: str = Field("", title="Unit", description="Such as % or g/kg.")
    basis: str = Field("", title="Method or basis", description="How the values came about, if it matters.")


def _ask_reason(
    parent: QWidget, workspace: Workspace, verb: str, what: str, intro: str, act: Callable[[str], object]
) -> None:
    FormDialog(
        parent, workspace, f"{verb} {what}", intro, _Reason(), lambda got: act(got.reason), verb
    ).open()


def add_samples(parent: QWidget, workspace: Workspace) -> None:
    project = workspace.project
    typed = {"text": ""}  # The job must not read a widget.
    lines = QPlainTextEdit(tabChangesFocus=True)
    lines.textChanged.connect(lambda: typed.update(text=lines.toPlainText()))
    FormDialog(
        parent,
        workspace,
        "Add samples",
        "Type or paste their IDs, one to a line. They then wait to be measured, in this order.",
        Settings(),
        lambda got: editing.add_samples(project, typed["text"].splitlines()),
        "Add",
        (lines, 1),
    ).open()
    lines.setFocus()


def rename_sample(parent: QWidget, workspace: Workspace, sample: Sample, new_id: str = "") -> None:
    project = workspace.project
    dialog = FormDialog(
        parent,
        workspace,
        "Rename a sample",
        f"{sample.sample_id} keeps its scans and results. If the new ID still waits to be measured, they go "
        "to that sample, and each of the two keeps its own reference values.",
        _NewId(sample_id=new_id or sample.sample_id),
        lambda got: editing.rename_sample(project, sample.uuid, got.sample_id, got.reason),
        "Rename",
    )
    dialog.open()
    dialog.form.editors["reason" if new_id else "sample_id"].setFocus()


def exclude_samples(parent: QWidget, workspace: Workspace, uuids: Sequence[str]) -> None:
    project, what = workspace.project, editing.samples_named(workspace.project, uuids)
    intro = f"Leave {what} out of calibrations and validations. Nothing is deleted."
    _ask_reason(
        parent, workspace, "Exclude", "samples", intro, partial(editing.exclude_samples, project, uuids)
    )


def delete_samples(parent: QWidget, workspace: Workspace, uuids: Sequence[str]) -> None:
    project, what = workspace.project, editing.samples_named(workspace.project, uuids)
    intro = f"Delete {what}, with scans and results. {_UNDO}"
    _ask_reason(
        parent, workspace, "Delete", "samples", intro, partial(editing.delete_samples, project, uuids)
    )


def exclude_scans(parent: QWidget, workspace: Workspace, scans: Sequence[Scan]) -> None:
    act = partial(editing.exclude_scans, workspace.project, [scan.uuid for scan in scans])
    intro = f"Leave {counted(len(scans), 'scan')} out of the sample's mean. Stored results stay as they are."
    _ask_reason(parent, workspace, "Exclude", "scans", intro, act)


def delete_scans(parent: QWidget, workspace: Workspace, scans: Sequence[Scan]) -> None:
    act = partial(editing.delete_scans, workspace.project, [scan.uuid for scan in scans])
    intro = f"Delete {counted(len(scans), 'scan')}, and the results that came from there. {_UNDO}"
    _ask_reason(parent, workspace, "Delete", "scans", intro, act)


def move_scans(parent: QWidget, workspace: Workspace, scans: Sequence[Scan]) -> None:
    project, uuids = workspace.project, [scan.uuid for scan in scans]
    FormDialog(
        parent,
        workspace,
        "Move scans",
        f"Give {counted(len(scans), 'scan')} to another sample. A result that mixed both is deleted.",
        _NewId(),
        lambda got: editing.move_scans(project, uuids, got.sample_id, got.reason),
        "Move",
    ).open()


def add_property(parent: QWidget, workspace: Workspace) -> None:
    project = workspace.project
    FormDialog(
        parent,
        workspace,
        "Add a property",
        "A property is something to predict, such as organic carbon.",
        _PropertyLabels(),
        lambda got: columns.add_property(project, got.name, got.unit, got.basis),
        "Add",
    ).open()


def change_property(parent: QWidget, workspace: Workspace, old: Property) -> None:
    project = workspace.project
    FormDialog(
        parent,
        workspace,
        "Change a property",
        "This changes labels only: a new unit does not convert the values, and saved models keep theirs.",
        _PropertyLabels(name=old.name, unit=old.unit, basis=old.basis),
        lambda got: columns.change_property(project, old.name, got.name, got.unit, got.basis),
        "Change",
    ).open()


def add_field(parent: QWidget, workspace: Workspace) -> None:
    project, intro = workspace.project, "A field describes a sample, as site, depth or soil type do."
    FormDialog(
        parent,
        workspace,
        "Add a field",
        intro,
        _Name(),
        lambda got: columns.add_field(project, got.name),
        "Add",
    ).open()


def rename_field(parent: QWidget, workspace: Workspace, name: str) -> None:
    project = workspace.project
    FormDialog(
        parent,
        workspace,
        "Rename a field",
        "A recipe that names this field needs the new name too.",
        _Name(name=name),
        lambda got: columns.rename_field(project, name, got.name),
        "Rename",
    ).open()


def delete_column(parent: QWidget, workspace: Workspace, column: Column) -> None:
    delete = columns.delete_property if column.kind is Kind.PROPERTY else columns.delete_field
    intro = f"Delete {column.name}, with every sample's value of it. {_UNDO}"
    _ask_reason(
        parent, workspace, "Delete", "a column", intro, partial(delete, workspace.project, column.name)
    )
