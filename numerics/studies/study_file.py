"""A study as a TOML file."""

from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator

from ellipsym.derive.bounds.scatter_names import named_correlation
from ellipsym.derive.errors import InputError
from ellipsym.derive.models.model import model
from ellipsym.derive.settings import as_list, fixed_and_swept
from ellipsym.derive.toml_file import read_toml


def _number_or_text(value: Any) -> Any:
    if isinstance(value, bool) or not isinstance(value, int | float | str):
        raise ValueError("Give a number, or a formula between quotes")
    return value


def _whole(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError("Give a whole number")
    return value


Value = Annotated[Any, BeforeValidator(_number_or_text)]
Whole = Annotated[int, BeforeValidator(_whole)]
Texts = Annotated[list[str], BeforeValidator(as_list)]


class StudyFile(BaseModel):
    title: str = ""
    generator: str
    dim: Whole | None = None
    complex: bool = False
    support: Value = None
    values: dict[str, Annotated[list[Value], BeforeValidator(as_list)]] = {}
    assume: Texts = []
    power: Value = None
    samples: Annotated[list[Whole], BeforeValidator(as_list)]
    scatter: str | list[list[Value]] | None = None
    constraint: str = "trace"
    unknown: Texts = []
    estimators: Texts
    centre: str = "joint"
    runs: Whole | None = None
    seed: Whole | None = None


MODEL_KEYS = {"generator", "dim", "complex", "support", "assume", "power"}


def study_arguments(values: dict[str, list[Any]], **settings: Any) -> dict[str, Any]:
    """`simulate`'s arguments from flat settings, in which a parameter with several values is swept."""
    given = {key: setting for key, setting in settings.items() if setting is not None}
    fixed, sweep = fixed_and_swept(values)
    return {
        "model": model(values=fixed, **{key: given[key] for key in given.keys() & MODEL_KEYS}),
        "sweep": sweep,
        **{key: setting for key, setting in given.items() if key not in MODEL_KEYS},
    }


def read_study(path: Path | str) -> dict[str, Any]:
    """The file as keyword arguments: `es.simulate(**es.read_study("study.toml"))`.

    A scatter file is looked for beside the study file.
    """
    file = read_toml(path, StudyFile)
    if isinstance(file.scatter, str) and named_correlation(file.scatter) is None:
        file.scatter = str(Path(path).parent / file.scatter)
    try:
        return study_arguments(**dict(file))
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
