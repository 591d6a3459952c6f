import pytest

from models import letters
from models import property_induction as induction


def test_letters_match_the_paper_and_prior_addresses_beat_it():
    results = letters.study([2048, 2**14], n_runs=6)
    scores = results.groupby(["placement", "n_locations", "write_radius"]).correlation.mean()
    assert scores["uniform", 2**14, 0] == pytest.approx(0.9628, abs=0.04)
    assert scores["uniform", 2048, 2] == pytest.approx(0.88, abs=0.04)
    assert scores["uniform", 2048, 3] == pytest.approx(0.79, abs=0.04)
    assert scores["prior", 2048, 0] > 0.94


@pytest.mark.parametrize("rule", induction.RULES)
def test_induction_shows_the_papers_pattern(rule):
    results = induction.study([128, 1024], n_runs=5).query("rule == @rule")
    scores = results.groupby(["n_locations", "write_radius"]).correlation.mean()
    assert scores[128, 0] < scores[128, 2] < scores[1024, 2] < scores[1024, 0]
    estimates = induction.memory(1024, 0, 0, n_samples=10**6).posterior(induction.ARGUMENTS, rule)
    assert induction.correlation(estimates.mean, induction.bayes(induction.ARGUMENTS, rule)) > 0.999


def test_induction_compares_with_a_ratings_file(tmp_path):
    arguments = [("cow", "rhino"), ("chimp", "seal"), ("mouse", "squirrel"), ("cow", "mouse")]
    strengths = induction.bayes(induction.as_data(arguments), "strong")[:, 0]
    lines = [f"{a},{b},horse,{p}" for (a, b), p in zip(arguments, strengths, strict=True)]
    path = tmp_path / "ratings.csv"
    path.write_text("\n".join(["premise1,premise2,conclusion,strength", *lines]))
    assert induction.against_people(path, n_runs=2).loc["Bayes", "strong"] == pytest.approx(1)
    path.write_text("premise1,conclusion,strength\nyeti,horse,1")
    with pytest.raises(ValueError, match="yeti"):
        induction.against_people(path, n_runs=2)
