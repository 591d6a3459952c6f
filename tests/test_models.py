from importlib import import_module

import matplotlib.image
import pytest

STUDIES = [
    "biological_cost",
    "himmelblau",
    "letters",
    "localization",
    "property_induction",
    "where_is",
]


@pytest.mark.parametrize("name", STUDIES)
def test_a_study_draws_its_figure(tmp_path, capsys, name):
    jobs = [] if name in ("himmelblau", "where_is") else ["--jobs", "1"]
    import_module(f"models.{name}").main(["--quick", "--out", str(tmp_path / "figure.png"), *jobs])
    assert matplotlib.image.imread(tmp_path / "figure.png").std() > 0.05
    assert "nan" not in capsys.readouterr().out.lower()
