"""tonespell train"""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from tonespell.extras import require_extra


def run_command(
    recipe: Annotated[Path, Argument(metavar="RECIPE", help="A TOML recipe.")],
    data: Annotated[Path, Option(metavar="DIR", help="The directory of the recipe's data files.")] = Path(),
    output: Annotated[
        Path | None, Option(metavar="DIR", help="For checkpoints and the model; runs/RECIPE_NAME by default.")
    ] = None,
    pairs: Annotated[
        list[Path] | None, Option(metavar="FILE", help="Train on these pairs, not the recipe's; may be repeated.")
    ] = None,
) -> None:
    """Train a model. Run it again to resume after an interruption."""
    require_extra("train", "training")
    from tonespell.training.distributed import join_process_group
    from tonespell.training.recipe import read_recipe
    from tonespell.training.run import TrainingRun

    with join_process_group():
        run = TrainingRun(read_recipe(recipe, pairs or ()), data, output or Path("runs", recipe.stem))
        if model_directory := run.run_to_completion():
            print(model_directory)
