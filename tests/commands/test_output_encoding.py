"""Output that is redirected on Windows has a narrow encoding."""

import io
import sys

import pytest

from swjm_core.cli import main


@pytest.mark.parametrize("encoding", ["cp1252", "cp850", "ascii"])
def test_a_name_outside_the_encoding_is_escaped(encoding, clean, tmp_path, monkeypatch):
    clean.rename(columns={"score": "score ≥ 2"}).to_csv(tmp_path / "cohort.csv", index=False)
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(io.BytesIO(), encoding))
    assert main(["fit", str(tmp_path / "cohort.csv"), "--always", "score ≥ 2"]) == 0
    assert rb"score \u2265 2" in sys.stdout.buffer.getvalue()
