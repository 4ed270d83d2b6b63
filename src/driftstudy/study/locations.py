"""Where the workflow, the shipped studies and the archives are, in a checkout or an installed package."""

from pathlib import Path

from driftstudy.base.errors import UserError, unknown

RESULTS = Path("results")
ARCHIVES = RESULTS / "archive"
_PACKAGE = Path(__file__).resolve().parents[1]
WORKFLOW = _PACKAGE / "_workflow" if (_PACKAGE / "_workflow").is_dir() else _PACKAGE.parents[1]
CONDA_ENVIRONMENT = WORKFLOW / "envs" / "driftstudy.yaml"


def shipped_studies() -> dict[str, Path]:
    files = sorted((WORKFLOW / "config").glob("*.yaml"))
    return {"demo" if path.stem == "config" else path.stem: path for path in files}


def find_study(name: str) -> Path:
    if Path(name).is_file():
        return Path(name)
    if name in shipped_studies():
        return shipped_studies()[name]
    if Path(name).suffix:
        raise UserError(f"There is no study file {name}. `driftstudy init` writes one.")
    raise unknown("study", name, shipped_studies())


def archives() -> list[str]:
    """The names of those in the working folder, and of the shipped ones."""
    records = (path for root in (ARCHIVES, WORKFLOW / ARCHIVES) for path in root.glob("*/provenance.json"))
    return sorted({path.parent.name for path in records})


def find_archive(study: str) -> Path:
    for folder in (ARCHIVES / study, WORKFLOW / ARCHIVES / study):
        if (folder / "provenance.json").is_file():
            return folder
    raise UserError(f"There is no archive in {ARCHIVES / study}. Run the study with the target `archive` first.")
