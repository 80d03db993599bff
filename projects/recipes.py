"""Finds recipes: built in, the user's own, or in a file."""

from pathlib import Path

import resources
from analysis.errors import UserError
from analysis.recipe import Recipe
from projects.durable import replacing
from projects.preferences import user_folder

DEFAULT_RECIPE = "auto"
LARGEST_RECIPE_BYTES = 1_000_000


def own_recipe_folder() -> Path:
    (folder := user_folder() / "recipes").mkdir(exist_ok=True)
    return folder


def recipe_files() -> dict[str, Path]:
    """By name, the default first. A built-in name always means the built-in recipe."""
    files = {path.stem: path for path in sorted((resources.FOLDER / "recipes").glob("*.toml"))}
    own = {path.stem: path for path in sorted(user_folder().glob("recipes/*.toml")) if path.stem not in files}
    return {DEFAULT_RECIPE: files[DEFAULT_RECIPE]} | files | own


def load_recipe(name_or_path: str | Path) -> Recipe:
    files = recipe_files()
    path = files.get(str(name_or_path), Path(name_or_path))
    if not path.is_file():
        raise UserError(
            f"There is no recipe or file {str(name_or_path)!r}. The recipes are: {', '.join(files)}."
        )
    if path.stat().st_size > LARGEST_RECIPE_BYTES:
        raise UserError(f"{path} is too large to be a recipe.")
    try:
        recipe = Recipe.from_toml(path.read_text(encoding="utf-8-sig"))
    except UnicodeDecodeError:
        raise UserError(f"{path} is not a recipe: TOML must be saved as UTF-8 text.") from None
    except UserError as error:
        raise UserError(f"{path}: {error}") from None
    return recipe.changed(library=str(path.parent / recipe.library)) if recipe.library else recipe


def save_recipe(recipe: Recipe, path: Path) -> None:
    with replacing(path) as draft:
        draft.write_text(recipe.to_toml(), encoding="utf-8")
