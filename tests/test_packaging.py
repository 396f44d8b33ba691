import shutil
import subprocess
import sys
import tarfile
import zipfile
from pathlib import Path

import pytest

from swjm_core.cohort.samples import SAMPLES

ROOT = Path(__file__).parents[1]
STRAYS = ["sample_data/patients.csv", "patients.csv", ".streamlit/secrets.toml"]


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    """A wheel and an sdist, from a checkout in which someone has left private files."""
    copy = tmp_path_factory.mktemp("checkout")
    for folder in ("swjm_core", "pages", "sample_data", ".streamlit"):
        shutil.copytree(ROOT / folder, copy / folder, ignore=shutil.ignore_patterns("__pycache__"))
    for file in ("app.py", "pyproject.toml", "README.md"):
        shutil.copy(ROOT / file, copy)
    for stray in STRAYS:
        (copy / stray).write_text("private")
    subprocess.run([sys.executable, "-m", "hatchling", "build"], cwd=copy, check=True, capture_output=True)
    with zipfile.ZipFile(next(copy.glob("dist/*.whl"))) as wheel, tarfile.open(next(copy.glob("dist/*.gz"))) as sdist:
        return set(wheel.namelist()), {name.split("/", 1)[1] for name in sdist.getnames()}


def test_wheel_and_sdist_hold_the_whole_dashboard(built):
    wheel, sdist = built
    pages = [path for path in (ROOT / "pages").rglob("*") if path.suffix in (".py", ".svg", ".css")]
    needed = {"app.py", ".streamlit/config.toml", "sample_data/README.md"}
    needed |= {path.relative_to(ROOT).as_posix() for path in [*pages, *(sample.path for sample in SAMPLES.values())]}
    assert {f"swjm_core/_app/{name}" for name in needed} | {"swjm_core/__init__.pyi"} <= wheel
    assert needed <= sdist


def test_templates_ship(built):
    templates = {path.relative_to(ROOT).as_posix() for path in (ROOT / "swjm_core/reports/templates").iterdir()}
    assert all(templates | {"swjm_core/server/sign_in.html"} <= names for names in built)


def test_wheel_installs_one_package(built):
    assert {name.split("/")[0] for name in built[0] if ".dist-info/" not in name} == {"swjm_core"}


def test_private_files_do_not_ship(built):
    assert not [name for names in built for name in names if name.endswith(("patients.csv", "secrets.toml"))]
