"""The streams that can be named without a file. An entry is a description that `loading.load_stream` can follow."""

from dataclasses import dataclass
from typing import Any

from driftstudy.base.errors import unknown
from driftstudy.streams.downloads import PublicFile, public_files

GRADUAL_WIDTH = 400


@dataclass(frozen=True)
class Entry:
    """`files` lists alternative sets of files, the preferred first."""

    name: str
    title: str
    family: str
    drift: str
    credit: str
    recipe: dict[str, Any]
    files: tuple[tuple[str, ...], ...] = ()

    def chosen_files(self) -> list[PublicFile]:
        options = [[public_files()[name] for name in names] for names in self.files]
        usable = (files for files in options if all(file.available() for file in files))
        return next(usable, options[-1] if options else [])


# OSNN supplement, Table XXVII.
_SEQUENCES = {
    "Sine1": (3, 4, 3),
    "Sine2": (1, 2, 3, 4, 1),
    "Agrawal1": (1, 3, 4, 7, 10),
    "Agrawal2": (7, 4, 6, 5, 2, 9),
    "Agrawal3": (4, 2, 1, 3, 4),
    "Agrawal4": (1, 3, 6, 5, 4),
    "SEA1": (4, 3, 1, 2, 4),
    "SEA2": (4, 1, 4, 3, 2),
    "STAGGER1": (1, 2, 3, 2),
    "STAGGER2": (2, 3, 1, 2),
}

# LEVEL_IW paper, Table I: the rows in one time step.
_DRIFT_INTERVALS = {
    "1CDT": 400,
    "1CHT": 400,
    "1CSurr": 600,
    "2CDT": 400,
    "2CHT": 400,
    "4CE1CF": 750,
    "4CR": 400,
    "4CRE-V2": 1000,
    "5CVT": 1000,
    "FG_2C_2D": 2000,
    "GEARS_2C_2D": 2000,
    "MG_2C_2D": 2000,
    "UG_2C_2D": 1000,
    "UG_2C_3D": 2000,
    "UG_2C_5D": 2000,
    "keystroke": 200,
}


def _sequence(title: str, gradual: bool) -> Entry:
    family = title[:-1]
    recipe = {"generator": family.lower(), "concepts": _SEQUENCES[title], "drift_width": GRADUAL_WIDTH * gradual}
    credit = "MOA's generator, in Soares and Minku's sequence"
    if gradual:
        return Entry(f"{title.lower()}-gradual", f"{title} gradual", family, "gradual", credit, recipe)
    return Entry(title.lower(), title, family, "abrupt", credit, recipe)


def _real(title: str, credit: str, *files: tuple[str, ...]) -> Entry:
    name = title.lower().replace(" ", "-")
    return Entry(name, title, title, "real", credit, {"public": name.replace("-", "_"), "scaling": "range"}, files)


def _benchmark(name: str) -> Entry:
    credit, drift = "Souza, Silva, Gama and Batista 2015", "incremental"
    if name == "keystroke":
        credit, drift = f"Killourhy and Maxion 2009, via {credit}", "real"
    elif name[:2] in ("FG", "MG", "UG"):
        credit = f"Polikar's group, via {credit}"
    recipe = {"public": "labelled_text", "batch": _DRIFT_INTERVALS[name]}
    return Entry(name, name, name, drift, credit, recipe, ((f"{name}.txt",),))


_ENTRIES = [
    *(_sequence(title, gradual) for gradual in (False, True) for title in _SEQUENCES),
    _real("Elec", "Harries 1999", ("electricity_dataset.csv",)),
    _real("NOAA", "NOAA; Elwell and Polikar 2011", ("NEweather_data.csv", "NEweather_class.csv")),
    _real("Power Supply", "Zhu 2010", ("powersupply.arff",)),
    _real("Sensor", "Intel Berkeley Research Lab 2004; Zhu 2010", ("sensor.arff",)),
    _real("Outdoor", "Losing, Hammer and Wersing 2015", ("outdoorStream.data", "outdoorStream.labels")),
    _real("Rialto", "Losing, Hammer and Wersing 2016", ("rialto.data", "rialto.labels")),
    _real("CIFAR", "Krizhevsky 2009", ("cifar10_automobile_dog.bin",), ("cifar-10-binary.tar.gz",)),
    _real("Rotated MNIST", "LeCun, Cortes and Burges", ("train-images-idx3-ubyte", "train-labels-idx1-ubyte")),
    *(_benchmark(name) for name in _DRIFT_INTERVALS),
]
CATALOGUE = {entry.name: entry for entry in _ENTRIES}


def find_entry(name: str) -> Entry | None:
    return next((entry for entry in _ENTRIES if entry.name.lower() == name.lower()), None)


def require_entry(name: str) -> Entry:
    if entry := find_entry(name):
        return entry
    raise unknown("stream", name, CATALOGUE)
