"""Fixtures that tests of several parts share."""

import socket
import subprocess
import sys
import zipfile
from contextlib import contextmanager
from pathlib import Path

import pytest

import swjm_core as sw
from swjm_core.cohort.samples import SAMPLES
from tests import potassium

ROOT = Path(__file__).parents[1]
pytest_plugins = ["clean_cohort"]


@contextmanager
def serving(folder, *options):
    """The address that a dashboard announces when it is started as a user starts it, from some other folder."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command = [sys.executable, "-m", "swjm_core", "--no-browser", "--port", str(port), *options]
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, text=True) as process:
        try:
            words = (word for line in process.stdout for word in line.split())
            url = next((word for word in words if word.startswith(f"http://127.0.0.1:{port}")), None)
            assert url, "The dashboard did not start."
            yield url
        finally:
            process.kill()


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    with serving(tmp_path_factory.mktemp("server")) as url:
        yield url


@pytest.fixture(scope="module")
def shared_server(tmp_path_factory):
    """The sign-in link of a dashboard that asks for a token."""
    with serving(tmp_path_factory.mktemp("shared"), "--require-token") as link:
        yield link


@pytest.fixture
def open_page():
    """`open_page("model.py", cohort=..., name=...)` runs a page without a browser, on a workspace of those fields."""
    from streamlit.testing.v1 import AppTest

    from _ui.state import Workspace

    def open_page(page, **fields):
        app = AppTest.from_file(str(ROOT / "pages" / "shell.py"), default_timeout=120)
        app.session_state["workspace"] = Workspace(**fields)
        app.run().switch_page(page).run()
        assert not app.exception
        return app

    return open_page


@pytest.fixture(scope="session")
def awkward_names():
    """Column names that Markdown, HTML, Vega or a spreadsheet would each take for something else."""
    return ["age.group", "pt's bmi[kg]", "> 65", "<b>x</b> -> $y$", "![a](b) :red[c]", "=1+1"]


@pytest.fixture(scope="session")
def awkward_frame(awkward_names):
    """A simulated cohort in which the six covariates with an effect have those names."""
    frame = sw.generate_data(n=400, p=10, scenario=1, seed=1).data
    covariates = frame.columns[5:]
    return frame.rename(columns=dict(zip([*covariates[:4], *covariates[-2:]], awkward_names, strict=True)))


@pytest.fixture(scope="session")
def potassium_fit():
    """The default fit of a cohort in which potassium has a U-shaped effect."""
    return sw.cv_stagewise(sw.load_cohort(potassium.stays()))


@pytest.fixture(scope="session")
def prespecified_fit(potassium_fit):
    """Of that cohort. The treatment acts on readmission alone, and weight on nothing."""
    return sw.fit_prespecified(potassium_fit.cohort, ["Treated", "Weight", "Potassium"])


@pytest.fixture(scope="session")
def sample_model(sample_fit, tmp_path_factory):
    """The path of the sample's saved model."""
    sample_fit.save(path := tmp_path_factory.mktemp("model") / "model.json")
    return path


@pytest.fixture(scope="session")
def sample_fit():
    """The default fit of the heart-failure sample."""
    return sw.cv_stagewise(sw.load_sample("heart_failure"))


@pytest.fixture(scope="session")
def hospital_tables(tmp_path_factory):
    """A folder with the four hospitals' tables."""
    zipfile.ZipFile(SAMPLES["four_hospitals"].path).extractall(folder := tmp_path_factory.mktemp("export"))
    return folder


@pytest.fixture(scope="session")
def hospital_fit(hospital_tables):
    """A small model of the four hospitals' adults with heart failure."""
    variables = ["age", "length_of_stay", "lives_alone", "sodium", "Emergency visits in the past year"]
    cohort = sw.load_cohort(hospital_tables, covariates=variables, index_codes="I50", min_age=18)
    return sw.fit_prespecified(cohort, variables)


@pytest.fixture(scope="session")
def hospital_model(hospital_fit, tmp_path_factory):
    hospital_fit.save(path := tmp_path_factory.mktemp("model") / "hospital.json")
    return path
