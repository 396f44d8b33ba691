"""The joint scale-change model's risks: a patient's ratios set the speed of each outcome's clock."""

from swjm_core.models.follow_up import EVERY_EVENT, FIRST_EVENT, Baselines
from swjm_core.models.risks import BaselineError, Competition, Hazard, NoFrailty, Prognosis, Situation
from swjm_core.models.waiting import AfterWaiting


def prognosis(baselines: Baselines, situation: Situation, error: BaselineError) -> Prognosis | AfterWaiting:
    """The baselines are already averaged over the frailty."""

    def competition(pair: tuple[int, int]) -> Competition:
        readmission, death = (
            Hazard(baselines[which], level=error.after(which, situation.since, speed), speed=speed)
            for which, speed in zip(pair, situation.ratios[:, :, None], strict=True)
        )
        return Competition(readmission, death, NoFrailty())

    start = Prognosis(competition(EVERY_EVENT), competition(FIRST_EVENT))
    return AfterWaiting(start, situation.since) if situation.since else start
