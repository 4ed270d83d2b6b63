"""Print envs/driftstudy.yaml: driftstudy's dependencies and River, at the versions in requirements.lock."""

import re
import tomllib
from importlib.metadata import requires
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

ROOT = Path(__file__).parents[1]


def needed(requirements, found):
    for requirement in map(Requirement, requirements):
        name = canonicalize_name(requirement.name)
        if name not in found and (not requirement.marker or requirement.marker.evaluate({"extra": ""})):
            found.add(name)
            needed(requires(name) or [], found)
    return found


project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
names = needed([*project["dependencies"], *project["optional-dependencies"]["river"]], set())
print("# Written by `make lock`. pip installs the very builds that the lock has, so scores equal a local run's.")
print("channels:\n  - conda-forge\ndependencies:\n  - python=3.11\n  - pip\n  - pip:")
for name, version, marker in re.findall(
    r"^([\w.-]+)==(\S+)(?: ; (.*?))? \\$", (ROOT / "requirements.lock").read_text(), re.M
):
    if name in names and (
        not marker or Requirement(f"{name}; {marker}").marker.evaluate({"python_full_version": "3.11.0"})
    ):
        print(f"      - {name}=={version}")
