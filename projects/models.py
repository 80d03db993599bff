"""Saved models: their versions, and the one file that carries them to another laptop."""

import dataclasses
import threading
from collections import OrderedDict
from collections.abc import Sequence
from pathlib import Path

from analysis.errors import UserError
from analysis.frozen import freeze, thaw
from analysis.model import Model
from projects.records import SavedModel, now, replace
from projects.replicates import same_text
from projects.store import Project

MODEL_SUFFIX = ".loam"
KEPT_LOADED = 16
_loaded: OrderedDict[str, Model] = OrderedDict()
_loading = threading.Lock()


def model_label(saved: SavedModel) -> str:
    """`find_model` takes this too."""
    return f"{saved.name}@{saved.version}"


def _next_version(project: Project, name: str) -> int:
    """A deleted version's number is never given out again, since a report may name it."""
    past = (old for entry in project.history for old in entry.before.get("models", {}).values() if old)
    versions = [saved.version for saved in project.models.by(name)]
    return max(versions + [old["version"] for old in past if old["name"] == name], default=0) + 1


def checked_name(project: Project, name: str, property_name: str) -> str:
    name = name.strip()
    if not name or "@" in name:
        raise UserError("A model needs a name, without @, which marks versions.")
    if other := next((old for old in project.models.by(name) if old.property != property_name), None):
        raise UserError(f"The name {name!r} belongs to a model of {other.property}. Choose another.")
    return name


def save_model(
    project: Project, model: Model, name: str, note: str = "", parent: SavedModel | None = None
) -> SavedModel:
    body = freeze(model)
    with project.edit(f"Save the model {name}", note) as edit:
        name = checked_name(project, name, model.property)
        saved = SavedModel(
            name=name,
            version=_next_version(project, name),
            property=model.property,
            unit=model.unit,
            time=now(),
            operator=project.operator,
            note=note,
            parent=parent.uuid if parent else None,
        )
        edit.add_model(saved, body)
    return saved


def latest_models(project: Project) -> list[SavedModel]:
    names = dict.fromkeys(saved.name for saved in project.models)
    return [max(project.models.by(name), key=lambda saved: saved.version) for name in names]


def find_model(project: Project, label: str) -> SavedModel:
    """The latest version of NAME, or the one that NAME@VERSION gives."""
    name, _, version = label.partition("@")
    found = project.models.by(name) or [saved for saved in project.models if same_text(saved.name, name)]
    if found := [saved for saved in found if version in ("", str(saved.version))]:
        return max(found, key=lambda saved: saved.version)
    names = ", ".join(map(model_label, project.models)) or "none"
    raise UserError(f"{project.path.name} has no model {label!r}. Its models are: {names}.")


def load_model(project: Project, saved: SavedModel) -> Model:
    with _loading:
        if saved.uuid not in _loaded:
            if not isinstance(model := thaw(*project.model_body(saved)), Model):
                raise UserError(f"The model {saved.name} is damaged.")
            _loaded[saved.uuid] = model
        _loaded.move_to_end(saved.uuid)
        if len(_loaded) > KEPT_LOADED:
            _loaded.popitem(last=False)
        # The property may have been renamed since.
        model = _loaded[saved.uuid]
        return (
            model if model.property == saved.property else dataclasses.replace(model, property=saved.property)
        )


def delete_model(project: Project, saved: SavedModel, reason: str) -> None:
    with project.edit(f"Delete the model {model_label(saved)}", reason) as edit:
        if count := sum(result.model == saved.uuid for result in project.results):
            raise UserError(
                f"{count} stored results came from {model_label(saved)}, so it stays to trace them."
            )
        edit.delete(saved)


def export_models(project: Project, models: Sequence[SavedModel], path: Path) -> None:
    """A model file is a project that holds only models."""
    if path.suffix.lower() != MODEL_SUFFIX:
        raise UserError(
            f"A model file's name must end in {MODEL_SUFFIX}, so that it never replaces a project."
        )
    project.save_copy(path, only_models=models)


def open_models(path: Path) -> Project:
    """A model file or project, once every model in it is known to load."""
    source = Project.open(path, read_only=True)
    if not len(source.models):
        raise UserError(f"{path} holds no models.")
    for saved in source.models:
        load_model(source, saved)
    return source


def import_models(project: Project, source: Project) -> list[SavedModel]:
    """Adds the models that are not here yet. One whose label is taken is renamed."""
    with project.edit(f"Load models from {source.path.name}") as edit:
        new = [saved for saved in source.models if saved.uuid not in project.models]
        added = [replace(saved, name=free_name(project, saved, source.path.stem)) for saved in new]
        for saved in added:
            edit.add_model(saved, source.model_body(saved))
    return added


def free_name(project: Project, saved: SavedModel, origin: str) -> str:
    """The model's own name, unless that would make one label mean two models."""
    name = saved.name
    while any(
        old.version == saved.version or old.property != saved.property for old in project.models.by(name)
    ):
        name = f"{name} ({origin.replace('@', ' ')})"
    return name
