import io
import re
import tarfile
import zipfile
from pathlib import Path

import numpy as np
import pytest
from support import public_stream

from driftstudy.streams import public
from driftstudy.streams.catalogue import CATALOGUE
from driftstudy.streams.downloads import public_files
from driftstudy.streams.labelling import NEVER

DAY = 86_400

# Features before categories are coded, and the rows of each class.
PUBLISHED = {
    "elec": (7, [16104, 11445]),
    "noaa": (8, [12461, 5698]),
    "outdoor": (21, [100, 100]),
    "rialto": (27, [8225, 8225]),
    "cifar": (256, [6000, 6000]),
    "rotated-mnist": (256, [5923, 6742]),
    **dict.fromkeys(("1CDT", "1CHT", "2CDT", "2CHT"), (2, [8000] * 2)),
    "1CSurr": (2, [20200, 35083]),
    "4CE1CF": (2, [34650] * 5),
    "4CR": (2, [36100] * 4),
    "4CRE-V2": (2, [45750] * 4),
    "5CVT": (2, [8000] + [4000] * 4),
    "FG_2C_2D": (2, [150000, 50000]),
    "GEARS_2C_2D": (2, [100000] * 2),
    "MG_2C_2D": (2, [100000] * 2),
    "UG_2C_2D": (2, [50000] * 2),
    "UG_2C_3D": (3, [100000] * 2),
    "keystroke": (10, [400] * 4),
    "insects-gradual": (33, [4025] * 6),
    "rialto-full": (27, [8225] * 10),
    "covertype": (12, [211840, 283301, 35754, 2747, 9493, 17367, 20510]),
    "gas": (128, [1225, 1579, 541, 484, 1558, 546]),
    "spam": (499, [4144, 2069]),
    "ozone": (72, [2374, 160]),
    "occupancy": (5, [15810, 4750]),
    "bank-marketing": (19, [36548, 4640]),
    "airlines-2007": (8, [37157, 13325]),
    "elec-full": (8, [26075, 19237]),
    "outdoor-full": (21, [100] * 40),
}
# Commits, and defects among them.
DEFECTS = {
    "brackets": (17310, 4045),
    "broadleaf": (14910, 2527),
    "camel": (30517, 6252),
    "fabric8": (13003, 2589),
    "jgroups": (18316, 3153),
    "npm": (7892, 1407),
}
MET_ONLY_STAND_INS = {
    *("sensor", "UG_2C_5D", "airlines", "insects-abrupt", "insects-gradual-imbalanced", "insects-incremental"),
    *("insects-incremental-abrupt", "insects-incremental-reoccurring"),
}


def raw_features(stream):
    return stream.numeric_columns().sum() + len(stream.categories) + len(stream.large_categories)


def zipped(name, text):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as files:
        files.writestr(name, text)
    return archive.getvalue()


@pytest.mark.parametrize("name", PUBLISHED)
def test_public_streams_have_their_published_rows_and_class_counts(name):
    stream = public_stream(name)
    assert (raw_features(stream), np.bincount(stream.y).tolist()) == PUBLISHED[name]
    assert np.isfinite(stream.X).all()
    assert stream.note.startswith("Stand-in") == (name in ("cifar", "rotated-mnist"))
    assert stream.drifts == {"insects-gradual": (14028,), "gas": (445, 1689, 3275, 3436, 3633)}.get(name, ())
    for start, stop in stream.categories:
        assert (stream.X[:, start:stop].sum(axis=1) == 1).all()


@pytest.mark.parametrize("project", DEFECTS)
def test_defect_streams_have_their_published_sizes_and_delays(project):
    stream = public_stream(f"defects-{project}")
    assert (stream.X.shape[1], len(stream), stream.y.sum()) == (14, *DEFECTS[project])
    assert (stream.dated, stream.classes[stream.positive]) == (True, "defect")
    days = (stream.arrival_times - stream.times) / DAY
    assert (days[stream.y == 0] == 90).all()
    found = (stream.y == 1) & np.isfinite(days)
    assert 16 <= np.median(days[found]) <= 117
    # The authors mark with type 1 each defect that was found after 90 days.
    rows = public_files()[CATALOGUE[f"defects-{project}"].files[0][0]].read().decode()
    types = np.array(re.findall(r"(?m)^(?:[^,\n]*,){16}([012])\s*$", rows), dtype=int)
    assert np.mean((days > 90)[found] == (types == 1)[found]) >= 0.991


def test_every_public_stream_is_counted_or_declared_unseen():
    counted = {*PUBLISHED, "power-supply", *(f"defects-{project}" for project in DEFECTS)}
    assert {name for name, entry in CATALOGUE.items() if entry.files} == counted | MET_ONLY_STAND_INS
    page = (Path(__file__).parents[2] / "docs" / "streams.md").read_text()
    unseen = next(paragraph for paragraph in page.split("\n\n") if "met only stand-ins" in paragraph)
    assert all(f"`{name}`" in unseen for name in MET_ONLY_STAND_INS)


def test_every_file_is_pinned_and_used():
    assert {name for entry in CATALOGUE.values() for files in entry.files for name in files} == set(public_files())
    for name, file in public_files().items():
        assert re.fullmatch(r"sha256:[0-9a-f]{64}|git:[0-9a-f]{40}|md5:[0-9a-f]{32}", file.checksum)
        if file.url:
            assert file.url.rsplit("/", 1)[1] in (name, f"{name}.gz"), "a download is kept under its address's name"
            assert "github" not in file.url or re.search(r"/[0-9a-f]{40}/", file.url)


def test_an_announcement_settles_the_earliest_open_defect_that_is_like_it():
    header = "".join(
        f"@attribute {name} numeric\n"
        for name in ("fix", "la", "contains_bug", "author_date_unix_timestamp", "commit_type")
    )
    rows = [
        ("False,5,True", 0, 2),
        ("False,5,False", 1, 0),
        ("False,5,True", 2, 1),
        ("True,7,True", 3, 2),
        ("False,5,True", 10, 3),
        ("False,9,True", 11, 3),
        ("True,1,False", 95, 0),
        ("False,5,True", 200, 3),
        ("True,2,False", 300, 0),
    ]
    text = "".join(f"{start}, {day * DAY},{kind}\n" for start, day, kind in rows)
    stream = public.commits(f"{header}@data\n{text}False,3,Tr".encode())
    assert (stream.features, stream.y.tolist()) == (("fix", "la"), [1, 0, 1, 1, 0, 0])
    assert (stream.arrival_times / DAY).tolist() == [10, 91, 200, np.inf, 185, 390]
    assert stream.arrival.tolist() == [3, 3, 4, NEVER, 4, 5]


def test_occupancy_is_in_date_order_and_bank_marketing_hides_the_duration():
    assert (np.diff(public_stream("occupancy").times) > 0).all()
    assert "duration" not in public_stream("bank-marketing").features


def test_power_supply_splits_day_from_night_where_asked():
    stream = public_stream("power-supply")
    assert (stream.X.shape, stream.X.min(), stream.X.max()) == ((29928, 2), pytest.approx(-1), pytest.approx(1))
    assert stream.y[:24].tolist() == [0] * 6 + [1] * 12 + [0] * 6
    assert public_stream("power-supply", day_starts=0).y[:24].tolist() == [1] * 12 + [0] * 12


def test_rialto_is_read_from_the_authors_files_if_they_are_on_disk(tmp_path, monkeypatch):
    monkeypatch.setenv("DRIFTSTUDY_DATA", str(tmp_path))
    monkeypatch.setenv("DRIFTSTUDY_CACHE", str(tmp_path))
    (tmp_path / "rialto.labels").touch()
    assert [file.name for file in CATALOGUE["rialto"].chosen_files()] == ["Rialto.zip"]
    (tmp_path / "rialto.data.gz").touch()
    assert [file.name for file in CATALOGUE["rialto"].chosen_files()] == ["rialto.data", "rialto.labels"]


def test_rialto_keeps_buildings_0_and_4_in_either_form():
    data = "".join(" ".join([str(row)] * 27) + "\n" for row in range(20))
    arff = "@attribute a numeric\n" * 28 + "@data\n" + "".join(f"{row}," * 27 + f"{row % 10}\n" for row in range(20))
    labels = "".join(f"{row % 10}\n" for row in range(20))
    for stream in (public.rialto(data.encode(), labels.encode()), public.rialto(zipped("Rialto.arff", arff))):
        assert (stream.X.shape, stream.X[:, 0].tolist(), stream.y.tolist()) == ((4, 27), [0, 4, 10, 14], [0, 1, 0, 1])


@pytest.mark.parametrize("form", ["csv", "arff"])
def test_an_insects_stand_in_is_read_in_either_format_and_a_wrong_size_is_noted(form):
    X, species = np.random.default_rng(0).random((60, 33)).round(4), [2, 3, 4, 5, 11, 12]
    text = "".join(",".join(map(str, [*row, species[index % 6]])) + "\n" for index, row in enumerate(X))
    header = "@relation insects\n" + "".join(f"@attribute a{i} numeric\n" for i in range(33))
    archive = zipped(f"a.{form}", (header + "@attribute class {2,3,4,5,11,12}\n@data\n") * (form == "arff") + text)
    stream = public.zipped_table(archive, published=[60, 6])
    assert (stream.X.tolist(), stream.y.tolist(), stream.note) == (X.tolist(), [*range(6)] * 10, "")
    assert "60 rows and 6 classes, where the published stream has 61" in public.zipped_table(archive, [61, 6]).note


def test_an_airlines_stand_in_keeps_its_seven_features():
    airports = [f"A{number}" for number in range(50)]
    columns = {"Airline": "{CO,US}", "Flight": "numeric", "AirportFrom": f"{{{','.join(airports)}}}"}
    columns |= {"AirportTo": columns["AirportFrom"], "DayOfWeek": "{1,2,3,4,5,6,7}", "Time": "numeric"}
    columns |= {"Length": "numeric", "Delay": "{0,1}"}
    header = "@relation airlines\n" + "".join(f"@attribute {name} {kind}\n" for name, kind in columns.items())
    rows = "".join(
        f"{('CO', 'US')[i % 2]},{i * 37 % 90},A{i % 50},A{i * 7 % 50},{i % 7 + 1},{i // 3},{i % 9},{int(i % 3 == 0)}\n"
        for i in range(300)
    )
    keys = {key: value for key, value in CATALOGUE["airlines"].recipe.items() if key not in ("public", "scaling")}
    stream = public.zipped_table(zipped("Airlines.arff", f"{header}@data\n{rows}"), **keys)
    assert (raw_features(stream), np.bincount(stream.y).tolist()) == (7, [200, 100])


def test_sensor_keeps_sensors_29_and_31():
    header = "".join(
        f"@attribute {name} real\n" for name in ("rcdminutes", "temperature", "humidity", "light", "voltage")
    )
    rows = "0,19.9,37.0,45.0,2.69,31\n0,19.3,38.4,45.1,2.68,1\n\n1,19.1,38.8,44.0,2.66,29,\n"
    stream = public.sensor(f"@relation sensor\n{header}@attribute class {{1,29,31}}\n@DATA\n{rows}".encode())
    assert (stream.classes, stream.y.tolist()) == (("29", "31"), [1, 0])
    assert stream.X.tolist() == [[0, 19.9, 37.0, 45.0, 2.69], [1, 19.1, 38.8, 44.0, 2.66]]


def test_the_five_dimensional_benchmark_format():
    stream = public.labelled_text(b"1,2,3,4,5,2\n6,7,8,9,10,1")
    assert (stream.X.tolist(), stream.y.tolist()) == ([[1, 2, 3, 4, 5], [6, 7, 8, 9, 10]], [1, 0])


def test_the_official_cifar_archive_is_read_in_order_and_is_no_stand_in():
    archive = io.BytesIO()
    with tarfile.open(fileobj=archive, mode="w:gz") as tar:
        for name, label, rgb in (
            ("test_batch", 1, (0, 100, 0)),
            ("data_batch_2", 3, (9, 9, 9)),
            ("data_batch_1", 5, (100, 0, 0)),
        ):
            member = tarfile.TarInfo(f"cifar-10-batches-bin/{name}.bin")
            member.size = 3073
            tar.addfile(member, io.BytesIO(bytes([label, *np.repeat(rgb, 1024)])))
    stream = public.cifar(archive.getvalue())
    assert (stream.y.tolist(), stream.note) == ([1, 0], "")
    assert pytest.approx(np.repeat([[29.9], [58.7]], 256, axis=1)) == stream.X
