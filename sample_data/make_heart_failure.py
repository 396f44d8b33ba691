"""Write heart_failure.csv, a synthetic cohort with known effects: `python sample_data/make_heart_failure.py`."""

from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import ndtri

import swjm_core as sw

PATIENTS, SEED, FRAILTY_VARIANCE = 1500, 1, 0.6
DAILY_RATES = (0.6 / 365, 0.11 / 365)  # readmission and death, for the average patient
FOLLOW_UP_DAYS = (365, 1460)

# term: (change in the term, readmission ratio, death ratio). Every other term has no effect.
EFFECTS = {
    "NT-proBNP (log2 pg/mL)": (1, 1.25, 1.35),
    "NYHA class=III": (1, 1.45, 1.5),
    "NYHA class=IV": (1, 2.0, 2.4),
    "eGFR (mL/min/1.73m2)": (10, 0.88, 0.85),
    "SGLT2 inhibitor": (1, 0.65, 0.6),
    "Defibrillator": (1, 1.55, 0.5),
    "COPD": (1, 1.7, 1),
    "Lives alone": (1, 1.55, 1),
    "Admissions in past year": (1, 1.25, 1),
    "Age (years)": (10, 1, 1.5),
    "Albumin (g/L)": (5, 1, 0.65),
    "Systolic pressure (mmHg)": (10, 1, 0.85),
}


def draw_patients(rng: np.random.Generator) -> pd.DataFrame:
    """Covariates at discharge, correlated through three hidden traits: ageing, severity and metabolic load."""
    traits = rng.standard_normal((3, PATIENTS))

    def normal(ageing: float = 0, severity: float = 0, metabolic: float = 0) -> np.ndarray:
        loadings = np.array([ageing, severity, metabolic])
        return loadings @ traits + np.sqrt(1 - loadings @ loadings) * rng.standard_normal(PATIENTS)

    def number(mean: float, sd: float, low: float, high: float, digits: int = 0, **loadings: float) -> np.ndarray:
        values = np.clip(mean + sd * normal(**loadings), low, high).round(digits)
        return values if digits else values.astype(int)

    def category(shares: dict, **loadings: float) -> np.ndarray:
        cuts = ndtri(np.cumsum(list(shares.values()))[:-1])
        return np.array(list(shares))[np.searchsorted(cuts, normal(**loadings))]

    def flag(share: float, **loadings: float) -> np.ndarray:
        return category({0: 1 - share, 1: share}, **loadings)

    return pd.DataFrame(
        {
            "Age (years)": number(72, 11, 30, 98, ageing=0.85),
            "Sex": category({"Male": 0.6, "Female": 0.4}, ageing=0.25),
            "BMI (kg/m2)": number(29, 5.5, 16, 52, 1, ageing=-0.25, metabolic=0.7),
            "Smoking": category({"Never": 0.45, "Former": 0.4, "Current": 0.15}, ageing=-0.25),
            "Lives alone": flag(0.3, ageing=0.3),
            "NYHA class": category({"II": 0.42, "III": 0.43, "IV": 0.15}, ageing=0.15, severity=0.6),
            "Ejection fraction (%)": number(36, 11, 10, 70, ageing=0.25, severity=-0.55),
            "Aetiology": category({"Other": 0.3, "Hypertensive": 0.22, "Ischaemic": 0.48}, metabolic=0.3),
            "Admissions in past year": category({0: 0.45, 1: 0.28, 2: 0.15, 3: 0.08, 4: 0.04}, severity=0.4),
            "Systolic pressure (mmHg)": number(122, 19, 78, 195, ageing=0.2, severity=-0.4, metabolic=0.3),
            "Heart rate (bpm)": number(77, 13, 45, 130, ageing=-0.15, severity=0.35),
            "QRS duration (ms)": number(114, 22, 72, 200, ageing=0.15, severity=0.35),
            "NT-proBNP (log2 pg/mL)": number(11.2, 1.4, 7, 15.1, 1, ageing=0.25, severity=0.7, metabolic=-0.2),
            "eGFR (mL/min/1.73m2)": number(58, 20, 12, 120, ageing=-0.5, severity=-0.3, metabolic=-0.2),
            "Sodium (mmol/L)": number(138, 3.6, 122, 149, severity=-0.4),
            "Potassium (mmol/L)": number(4.3, 0.5, 2.9, 6.2, 1, ageing=0.15, metabolic=0.15),
            "Haemoglobin (g/dL)": number(12.6, 1.8, 7, 18, 1, ageing=-0.35, severity=-0.25),
            "Albumin (g/L)": number(37, 4.6, 20, 51, ageing=-0.25, severity=-0.35),
            "HbA1c (%)": number(6.5, 0.9, 4.5, 11, 1, metabolic=0.8),
            "Diabetes": flag(0.38, metabolic=0.85),
            "Hypertension": flag(0.68, ageing=0.3, metabolic=0.45),
            "Atrial fibrillation": flag(0.42, ageing=0.4, severity=0.2),
            "COPD": flag(0.23, ageing=0.15, severity=0.15),
            "Previous stroke": flag(0.12, ageing=0.3, metabolic=0.2),
            "Depression": flag(0.2, ageing=-0.15, severity=0.2),
            "Beta blocker": flag(0.8, ageing=-0.2),
            "ACE inhibitor or ARNI": flag(0.7, ageing=-0.25, severity=-0.2),
            "SGLT2 inhibitor": flag(0.4, ageing=-0.2, metabolic=0.35),
            "Furosemide (mg/day)": category({0: 0.1, 20: 0.2, 40: 0.38, 80: 0.24, 120: 0.08}, severity=0.55),
            "Defibrillator": flag(0.3, ageing=-0.25, severity=0.3),
        }
    )


def make() -> pd.DataFrame:
    patients = draw_patients(np.random.default_rng([SEED, 0xC0]))
    terms = pd.get_dummies(patients, prefix_sep="=", dtype=float)[list(EFFECTS)]
    change, readmission, death = np.array(list(EFFECTS.values())).T
    rows = sw.generate_data(
        covariates=terms - terms.mean(),
        alpha=np.log(readmission) / change,
        beta=np.log(death) / change,
        frailty_variance=FRAILTY_VARIANCE,
        rates=DAILY_RATES,
        censoring=FOLLOW_UP_DAYS,
        seed=SEED,
    ).data
    # Whole days: whatever happens to a patient on one day shares one row.
    rows["t.stop"] = np.ceil(rows["t.stop"]).astype(int)
    rows = rows.groupby(["id", "t.stop"], as_index=False)[["event", "status"]].max()
    rows.insert(1, "t.start", rows.groupby("id")["t.stop"].shift(fill_value=0))
    rows = rows.join(patients.set_axis(patients.index + 1), on="id")
    return rows.assign(id=rows["id"].map("SYN{:04d}".format))


if __name__ == "__main__":
    make().to_csv(Path(__file__).with_name("heart_failure.csv"), index=False, lineterminator="\n")
