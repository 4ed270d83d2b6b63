"""The streams that can be named without a file. An entry has a recipe that `loading.load_stream` can follow."""

from dataclasses import dataclass, replace
from typing import Any

from driftstudy.base.errors import unknown
from driftstudy.streams.downloads import PublicFile, public_files

GRADUAL_WIDTH = 400


@dataclass(frozen=True)
class Entry:
    """A stream of the catalogue.

    Attributes:
        files: Alternative sets of files. The first set that is on disk is used, or else the last.
        options: The keys of its loader that a study may set.
    """

    name: str
    title: str
    family: str
    drift: str
    credit: str
    recipe: dict[str, Any]
    files: tuple[tuple[str, ...], ...] = ()
    options: tuple[str, ...] = ()

    @property
    def batch(self) -> int | None:
        return self.recipe.get("batch")

    def chosen_files(self) -> list[PublicFile]:
        options = [[public_files()[name] for name in names] for names in self.files]
        on_disk = (files for files in options if all(file.local_path() for file in files))
        return next(on_disk, options[-1] if options else [])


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

# Souza and others 2020: the file, its rows, and its change points.
_INSECTS = {
    "abrupt": ("abrupt_balanced_52848.zip", 52_848, [14_352, 19_500, 33_240, 38_682, 39_510]),
    "gradual": ("gradual_balanced_24150.zip", 24_150, [14_028]),
    "gradual-imbalanced": ("gradual_imbalanced_143323.zip", 143_323, [58_159]),
    "incremental": ("incremental_balanced_57018.zip", 57_018, []),
    "incremental-abrupt": ("incremental-abrupt_balanced.zip", 79_986, [26_568, 53_364]),
    "incremental-reoccurring": ("incremental-reoccurring_balanced_79986.zip", 79_986, [26_568, 53_364]),
}
_PROJECTS = {"Brackets": "brackets", "Broadleaf": "broadleaf", "Camel": "camel", "Fabric8": "fabric"}
_PROJECTS |= {"JGroups": "jgroups", "npm": "npm"}


def _sequence(title: str, gradual: bool) -> Entry:
    family = title[:-1]
    width = GRADUAL_WIDTH if gradual else 0
    recipe = {"generator": family.lower(), "concepts": [*_SEQUENCES[title]], "drift_width": width}
    credit = "MOA's generator, in Soares and Minku's sequence"
    if gradual:
        return Entry(f"{title.lower()}-gradual", f"{title} gradual", family, "gradual", credit, recipe)
    return Entry(title.lower(), title, family, "abrupt", credit, recipe)


def _osnn(title: str, credit: str, *files: tuple[str, ...]) -> Entry:
    name = title.lower().replace(" ", "-")
    recipe = {"public": name.replace("-", "_"), "scaling": "range"}
    return Entry(name, title, title, "real", credit, recipe, files)


def _level_iw(name: str) -> Entry:
    credit, drift = "Souza, Silva, Gama and Batista 2015", "incremental"
    if name == "keystroke":
        credit, drift = f"Killourhy and Maxion 2009, via {credit}", "real"
    elif name[:2] in ("FG", "MG", "UG"):
        credit = f"Polikar's group, via {credit}"
    recipe = {"public": "labelled_text", "batch": _DRIFT_INTERVALS[name]}
    return Entry(name, name, name, drift, credit, recipe, ((f"{name}.txt",),))


def _generated(title: str, drift: str, credit: str, **keys: Any) -> Entry:
    name, family = title.lower().replace(" ", "-"), title.split()[0]
    recipe = {"generator": family.lower(), "scaling": "robust", **keys}
    return Entry(name, title, family, drift, f"{credit}, as in MOA", recipe)


def _real(name: str, title: str, credit: str, loader: str, *files: str, **keys: Any) -> Entry:
    options = ("one_hot_limit",) if "one_hot_limit" in keys else ()
    return Entry(name, title, title, "real", credit, {"public": loader, "scaling": "robust", **keys}, (files,), options)


def _insects(variant: str) -> Entry:
    file, rows, drifts = _INSECTS[variant]
    credit = "Souza, dos Reis, Maletzke and Batista 2020"
    title, keys = f"INSECTS {variant}", {"published": [rows, 6], "drifts": drifts}
    return replace(_real(f"insects-{variant}", title, credit, "zipped_table", file, **keys), family="INSECTS")


def _defects(project: str) -> Entry:
    name, credit = f"defects-{project.lower()}", "Cabral, Minku, Shihab and Mujahid 2019"
    entry = _real(name, f"Defects {project}", credit, "commits", f"{_PROJECTS[project]}.arff")
    return replace(entry, family="Defects")


_HYPERPLANE, _RBF, _LED = "Hulten, Spencer and Domingos 2001", "Bifet and others 2009", "Breiman and others 1984"
_LED_KEYS = {"concepts": [1, 3, 5, 7], "rows_per_concept": 25_000}
_FEWER_THAN_AIRPORTS = 30  # One-hot coding some 300 airports twice would take gigabytes.

_ENTRIES = [
    *(_sequence(title, gradual) for gradual in (False, True) for title in _SEQUENCES),
    _generated("Hyperplane", "incremental", _HYPERPLANE, drifting=10, magnitude=0.001),
    _generated("Hyperplane slow", "incremental", _HYPERPLANE, drifting=10, magnitude=0.0001),
    _generated("RBF", "incremental", _RBF, classes=5, speed=0.0001),
    _generated("RBF fast", "incremental", _RBF, classes=5, speed=0.001),
    _generated("LED", "abrupt", _LED, **_LED_KEYS),
    _generated("LED gradual", "gradual", _LED, **_LED_KEYS, drift_width=5000),
    _osnn("Elec", "Harries 1999", ("electricity_dataset.csv",)),
    _osnn("NOAA", "NOAA; Elwell and Polikar 2011", ("NEweather_data.csv", "NEweather_class.csv")),
    replace(_osnn("Power Supply", "Zhu 2010", ("powersupply.arff",)), options=("day_starts",)),
    _osnn("Sensor", "Intel Berkeley Research Lab 2004; Zhu 2010", ("sensor.arff",)),
    _osnn("Outdoor", "Losing, Hammer and Wersing 2015", ("outdoorStream.data", "outdoorStream.labels")),
    _osnn("Rialto", "Losing, Hammer and Wersing 2016", ("rialto.data", "rialto.labels"), ("Rialto.zip",)),
    _osnn("CIFAR", "Krizhevsky 2009", ("cifar10_automobile_dog.bin",), ("cifar-10-binary.tar.gz",)),
    _osnn("Rotated MNIST", "LeCun, Cortes and Burges", ("train-images-idx3-ubyte", "train-labels-idx1-ubyte")),
    *(_level_iw(name) for name in _DRIFT_INTERVALS),
    *(_insects(variant) for variant in _INSECTS),
    *(_defects(project) for project in _PROJECTS),
    _real("covertype", "Covertype", "Blackard and Dean 1999", "covertype", "covtype.csv"),
    _real("gas", "Gas", "Vergara and others 2012", "gas", *(f"batch{n}.dat" for n in range(1, 7))),
    _real("spam", "Spam", "Katakis, Tsoumakas and Vlahavas 2010", "zipped_arff", "Spam.zip"),
    _real(
        "ozone",
        "Ozone",
        "Zhang and Fan 2008",
        "zipped_arff",
        "ozone.zip",
        note="The gaps of this copy were filled with the means of whole columns, which looks ahead.",
    ),
    _real(
        "occupancy",
        "Occupancy",
        "Candanedo and Feldheim 2016",
        "occupancy",
        "datatest.txt",
        "datatraining.txt",
        "datatest2.txt",
    ),
    _real("bank-marketing", "Bank Marketing", "Moro, Cortez and Rita 2014", "bank_marketing", "bank-additional.zip"),
    _real(
        "airlines",
        "Airlines",
        "Data Expo 2009; Ikonomovska",
        "zipped_table",
        "Airlines.zip",
        published=[539_383, 2],
        one_hot_limit=_FEWER_THAN_AIRPORTS,
    ),
    _real(
        "airlines-2007",
        "Airlines 2007",
        "Data Expo 2009",
        "airlines_2007",
        "airlines.arff",
        one_hot_limit=_FEWER_THAN_AIRPORTS,
    ),
    _real("elec-full", "Elec full", "Harries 1999", "elec_full", "elecNorm.arff"),
    _real(
        "outdoor-full",
        "Outdoor full",
        "Losing, Hammer and Wersing 2015",
        "outdoor_full",
        "outdoorStream.data",
        "outdoorStream.labels",
    ),
    _real(
        "rialto-full",
        "Rialto full",
        "Losing, Hammer and Wersing 2016",
        "zipped_arff",
        "Rialto.zip",
        note="The label is the row number modulo 10, so a learner that counts rows needs no features.",
    ),
]
CATALOGUE = {entry.name: entry for entry in _ENTRIES}


def find_entry(name: str) -> Entry | None:
    return next((entry for entry in _ENTRIES if entry.name.lower() == name.lower()), None)


def require_entry(name: str) -> Entry:
    if entry := find_entry(name):
        return entry
    raise unknown("stream", name, CATALOGUE)
