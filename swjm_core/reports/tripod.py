"""Where the analysis report answers each item of the TRIPOD checklist (2015), and what it cannot know."""

from typing import NamedTuple


class Item(NamedTuple):
    number: int
    topic: str
    section: str = ""  # the report's section on it, if any
    author: str = ""  # what only the author can supply


def tripod_items(validated: bool) -> list[Item]:
    performance = "" if validated else "Not assessed yet: validate the model, then make this report again."
    return [
        Item(1, "Title", author="Name the population, the outcomes, and that a prediction model was developed."),
        Item(2, "Abstract", "Summary", "Add the aim, the setting and your conclusions."),
        Item(3, "Background and aims", author="The clinical question, and the models that exist already."),
        Item(4, "Source of data", author="The study's design, and the dates of recruitment and follow-up."),
        Item(5, "Setting and eligibility", author="Centres, who was eligible, and the treatments they received."),
        Item(6, "Outcomes", "Methods", "How each was defined and ascertained, and whether blind to the predictors."),
        Item(7, "Predictors", "Baseline characteristics", "How and when each was measured, and any blinding."),
        Item(8, "Sample size", "Patients", "How the study came to have this size."),
        Item(9, "Missing data", "Methods", "Why values are missing."),
        Item(10, "Statistical methods", "Methods", "Any other models or settings that you tried first."),
        Item(11, "Risk groups", author="The model defines none. Describe any that you form."),
        Item(12, "Validation data", author="For an outside cohort: how its setting and definitions differ."),
        Item(13, "Participants", "Patients", "Exclusions made before the file was prepared."),
        Item(14, "Model development", "Variables", "Unadjusted associations, if you examined them."),
        Item(15, "Model specification", "The forecast", "The saved model, which holds the forecast in full."),
        Item(16, "Performance", "Validation and stability", performance),
        Item(17, "Updating", author="Nothing was updated here. Describe any later recalibration."),
        Item(18, "Limitations", "Limits", "Those of your own data and design."),
        Item(19, "Interpretation", author="The results in the light of the aims and of other studies."),
        Item(20, "Implications", author="Possible clinical use, and the research still needed."),
        Item(21, "Supplementary material", author="Where to find the protocol, the data and the saved model."),
        Item(22, "Funding", author="Its source, and the funders' role."),
    ]
