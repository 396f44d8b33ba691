"""Writes four_hospitals.zip from a fixed seed. No real patient is in it, and README.md lists its invented effects."""

import zipfile
from pathlib import Path

import numpy as np
import pandas as pd

PATIENTS, DAYS, START = 5000, 1096, pd.Timestamp("2022-01-01")  # the export is made on 2024-12-31
FRAILTY_VARIANCE = 0.4
READMISSIONS, DEATHS = 0.24 / 365, 0.06 / 365  # a day, long after discharge, where every ratio is 1
PEAK, PEAK_DAYS = 5.0, 14.0  # just after a discharge the readmission rate is 1 + PEAK times that, and then fades
HOSPITALS = {"Northtown": 1.0, "Eastville": 1.0, "Southport": 1.4, "Westfield": 1.0}  # ratio for readmission
TREES = ["Alder", "Aspen", "Birch", "Cedar", "Elm", "Hazel", "Larch", "Maple", "Oak", "Pine", "Rowan", "Yew"]
# Code: its share of patients, and its ratios for readmission and for death.
CHRONIC = {
    "I50.9": (0.55, 1.3, 1.5),
    "J44.9": (0.2, 1.6, 1.0),
    "N18.3": (0.2, 1.0, 1.0),
    "F03": (0.08, 1.0, 1.8),
    "C78.0": (0.04, 1.0, 3.0),
    "F32.9": (0.14, 1.5, 1.0),
    **dict.fromkeys(["I10", "E11.9", "I48.9", "E78.5"], (0.3, 1.0, 1.0)),
    **dict.fromkeys(["I25.2", "E03.9", "E66.9", "M17.9", "K21.9", "I73.9", "G47.3", "H40.9"], (0.1, 1.0, 1.0)),
}
ACUTE = ["J18.9", "N39.0", "A41.9", "K57.3", "S72.0", "L03.1", "I63.9", "R55"]
# Test: its unit, usual value, spread, decimals and share of stays in which it is done. The last two are log-normal.
TESTS = {
    "sodium": ("mmol/L", 138, 4.0, 0, 0.95),
    "potassium": ("mmol/L", 4.3, 0.5, 1, 0.95),
    "haemoglobin": ("g/L", 125, 17, 0, 0.9),
    "albumin": ("g/L", 37, 4.5, 0, 0.65),
    "platelets": ("10^9/L", 260, 55, 0, 0.9),
    "glucose": ("mmol/L", 6.8, 1.1, 1, 0.6),
    "creatinine": ("umol/L", 95, 0.3, 0, 0.95),
    "NT-proBNP": ("ng/L", 900, 0.7, 0, 0.7),
}
SKEWED = np.arange(len(TESTS)) >= len(TESTS) - 2

rng = np.random.default_rng(2024)
stays, codes, results, people = [], [], [], []


def levels(scores):
    """Each test's value, from how many spreads it lies above its usual one."""
    usual, spread = np.array([test[1:3] for test in TESTS.values()]).T
    return dict(
        zip(TESTS, np.where(SKEWED, usual * np.exp(spread * scores * SKEWED), usual + spread * scores), strict=True)
    )


def log_ratios(age, alone, hospital, conditions, level):
    """For readmission and for death, after a discharge."""
    potassium, peptide = (level["potassium"] - 4.3) ** 2, np.log2(level["NT-proBNP"] / 900)
    readmission = np.log([HOSPITALS[hospital], 1.5 if alone else 1, *(CHRONIC[code][1] for code in conditions)]).sum()
    readmission += 0.12 * max(137 - level["sodium"], 0) + 0.5 * potassium + 0.3 * peptide
    readmission -= 0.15 * (level["haemoglobin"] - 125) / 10
    death = np.log([CHRONIC[code][2] for code in conditions]).sum() + 0.05 * max(age - 65, 0) + 0.5 * potassium
    death += 0.3 * peptide + 0.6 * np.log2(level["creatinine"] / 95) - 0.4 * (level["albumin"] - 37) / 5
    return readmission, death - 0.6


def days_to_readmission(rate):
    """The first of two: a steady rate, and one that fades and so may never strike."""
    share = rng.exponential() / (rate * PEAK * PEAK_DAYS)
    return min(rng.exponential(1 / rate), -PEAK_DAYS * np.log1p(-share) if share < 1 else np.inf)


def add_row(patient, hospital, start, end, kind, urgency=""):
    ward = f"{hospital[0]}-{rng.choice(list('ABC'))}" if kind == "Inpatient" else ""
    bed = ward and f"{ward}-{rng.integers(1, 25):02}"
    stays.append(
        (f"V{len(stays) + 1:06}", patient, hospital, kind, urgency, start, end if end < DAYS else np.nan, ward, bed)
    )
    return stays[-1][0]


def add_results(patient, day, scores, done):
    for (test, level), is_done in zip(levels(scores).items(), done, strict=True):
        if is_done and day < DAYS:
            results.append((patient, day, test, f"{level:.{TESTS[test][3]}f}", TESTS[test][0]))


def add_stay(patient, hospital, day, planned, conditions, scores):
    """Returns the day and the hospital of discharge."""
    end = day + 0.6 + rng.gamma(2, 2.2 * np.exp(0.15 * scores[-1]))
    if not planned:
        add_row(patient, hospital, day - 0.15, day, "ED")
    if end - day > 3 and rng.random() < 0.04 and day + 2 < DAYS:  # a transfer, which arrives up to a day later
        add_row(patient, hospital, day, day + 1, "Inpatient", "Elective" if planned else "Emergency")
        hospital, day = rng.choice([other for other in HOSPITALS if other != hospital]), day + 1 + rng.random()
    stay = add_row(patient, hospital, day, end, "Inpatient", "Elective" if planned else "Emergency")
    if end < DAYS:  # stays are coded once they have ended
        codes.extend((patient, stay, code) for code in [*conditions, rng.choice(ACUTE)])
    done = rng.random(len(TESTS)) < [test[4] for test in TESTS.values()]
    add_results(patient, day + 0.05, scores + rng.normal(0, 0.7, len(TESTS)), done)
    add_results(patient, end - 0.2, scores, done)
    return end, hospital


def add_patient(number):
    patient, home, alone = f"SYN{number:04}", rng.choice(list(HOSPITALS)), rng.random() < 0.3
    age = rng.uniform(2, 17) if rng.random() < 0.03 else np.clip(rng.normal(72, 12), 19, 98)
    frailty = rng.gamma(1 / FRAILTY_VARIANCE, FRAILTY_VARIANCE)
    conditions = [code for code, (share, *_) in CHRONIC.items() if rng.random() < share * (0.4 + age / 120)]
    habit = rng.normal(0, 0.75, len(TESTS))
    habit[-2:] += 1.2 * ("N18.3" in conditions), 0.8 * ("I50.9" in conditions) - 0.4
    day, planned, death = rng.uniform(0.2, DAYS), rng.random() < 0.15, np.nan
    born = np.floor(day - 365.25 * age)
    for visit in day - 2 - rng.uniform(0, 365, rng.poisson(0.6 * frailty)):
        if visit > 0:
            add_row(patient, home, visit, visit + 0.15, "ED")
    while day < DAYS:
        scores = habit + rng.normal(0, 0.65, len(TESTS))
        end, hospital = add_stay(patient, home, day, planned, conditions, scores)
        ratios = frailty * np.exp(log_ratios(age, alone, hospital, conditions, levels(scores)))
        waits = [
            days_to_readmission(READMISSIONS * ratios[0]),
            rng.exponential(365 / 0.08),
            rng.exponential(1 / (DEATHS * ratios[1])),
        ]
        day, planned = max(end + min(waits), np.floor(end) + 1.2), np.argmin(waits) == 1
        for visit in rng.uniform(end + 1, max(day - 2, end + 1), rng.poisson(0.6 * frailty * (day - end) / 365)):
            if visit < min(day - 2, DAYS - 1):
                add_row(patient, home, visit, visit + 0.15, "ED")
        if np.argmin(waits) == 2:
            death = np.floor(day) if day < DAYS else np.nan
            break
        if not planned and day - end > 3 and rng.random() < 0.3:  # a warning at home, which no discharge may know of
            add_results(patient, day - 1, scores + np.array([-1.5, *[0] * 6, 1.5]), [True, *[False] * 6, True])
    name = f"Sample {TREES[number % len(TREES)]} {number:04}"
    people.append(
        (patient, name, f"000-555-{number:04}", rng.choice(["F", "M"]), born, "yes" if alone else "no", death, DAYS - 1)
    )


def table(rows, columns, **formats):
    frame = pd.DataFrame(rows, columns=columns.split())
    for name, form in formats.items():
        frame[name] = (START + pd.to_timedelta(frame[name], unit="D")).dt.strftime(form)
    return frame


for number in range(1, PATIENTS + 1):
    add_patient(number)
codes += [("SYN9999", "V999999", "I10")] * 3  # as in any export, a few rows belong to nobody or have no date
results += [("SYN0007", np.nan, "sodium", "131", "mmol/L"), ("SYN0042", np.nan, "albumin", "33", "g/L")]
DAY, MINUTE = "%Y-%m-%d", "%Y-%m-%d %H:%M"
tables = {
    "stays": table(
        stays,
        "visit_id patient_id hospital visit_type admission_type admitted discharged ward bed",
        admitted=MINUTE,
        discharged=MINUTE,
    ),
    "patients": table(
        people,
        "patient_id name phone sex birth_date lives_alone death_date follow_up_end",
        birth_date=DAY,
        death_date=DAY,
        follow_up_end=DAY,
    ),
    "diagnoses": table(codes, "patient_id visit_id icd10_code"),
    "lab_results": table(results, "patient_id taken test value unit", taken=MINUTE),
}
with zipfile.ZipFile(Path(__file__).with_name("four_hospitals.zip"), "w") as archive:
    for name, frame in tables.items():
        entry = zipfile.ZipInfo(f"{name}.csv", (2024, 12, 31, 0, 0, 0))
        entry.external_attr = 0o644 << 16
        archive.writestr(entry, frame.to_csv(index=False, lineterminator="\n"), zipfile.ZIP_DEFLATED)
