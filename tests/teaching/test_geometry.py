import numpy as np
import pytest

import swjm_core as sw
from swjm_core.evaluation.recovery import Design, simulated_cohort
from swjm_core.teaching.geometry import ball_picture, best_direction


@pytest.mark.parametrize(
    ("penalty", "score", "direction"),
    [
        ("lasso", (3, 4), (0, 1)),
        ("group", (3, -4), (0.6, -0.8)),
        ("coop", (-3, -4), (-0.6, -0.8)),
        ("coop", (3, -4), (0, -1)),
    ],
)
def test_the_step_is_the_farthest_point_of_the_ball(penalty, score, direction):
    assert best_direction(penalty, score) == pytest.approx(direction, abs=1e-3)
    gain = ball_picture(penalty, score).set_index("part")[["readmission", "death"]] @ score
    assert gain["ball"].max() <= gain["step"].max() + 1e-9
    np.testing.assert_allclose(gain["level"], gain["step"].max())


@pytest.mark.parametrize("penalty", ["coop", "lasso", "group"])
def test_the_picture_shows_what_the_path_really_does(penalty):
    cohort = simulated_cohort(Design(n=150, scenario=2).simulate())
    steps = sw.stagewise_fit(cohort, penalty=penalty).steps.head(150)
    drawn = [best_direction(penalty, score) for score in steps[["score_readmission", "score_death"]].to_numpy()]
    np.testing.assert_allclose(drawn, steps[["direction_readmission", "direction_death"]], atol=1e-3)
