"""What columns are usually called. Patterns match a name's lower-case words."""

import re
from collections.abc import Callable, Collection

from swjm_core.tables.column import CATEGORY, Column
from swjm_core.tables.spelling import words
from swjm_core.tables.table import Table

READMISSION = r"(re ?admi\w*|re ?hosp\w*|hospitali[sz]\w*|recur\w*|relapse\w*)"
DEATH = r"(death|died|dead|deceased|mortality|terminal)"
TIME = r"(times?|t|days?|weeks?|months?|years?)"
FATAL = re.compile(r"(patient )?(died|dead|death|deceased|expired)\b")
HISTORY = re.compile(r"\b(prior|previous|prev|past|history|hx|family|baseline|risk|score|before)\b")
ID_NAME = re.compile(r"\b(id|mrn|ssn|nhs|uuid|key|\w*(pat|patient|subj|subject|hadm|person|study)id|pid)\b")
SERIAL = r"(id|no|nr|number|num|key|code|ref|identifier)"
STAFF = r"(consultant|clinician|doctor|physician|surgeon|attending|provider|practitioner|nurse|gp|npi|gmc)"
# For each part, the surest pattern first.
NAMES = {
    "start": [r"t ?start|start|t0|time ?0|begin|entry|from", r".*\b(t?start|begin|entry|from)\b.*", r"t1|time ?1"],
    "stop": [r"t ?stop|stop|t ?end|end|exit|to", r".*\b(t?stop|end|exit)\b.*", r"t2|time ?2", r"t1|time ?1|time"],
    "time": [rf"(event )?{TIME}( {TIME})?", r"futime|.*\btime\b.*", rf"{TIME} (since|from|to) .*"],
    "readmission_time": [rf"{TIME}\b.*\b({READMISSION}|event).*", rf".*({READMISSION}|event) {TIME}\b.*|[re]time"],
    "followup": [r".*\b(follow ?up|fu|futime|survival|os|dtime)\b.*", rf"{TIME}\b.*{DEATH}.*|{DEATH} {TIME}.*", TIME],
    "readmission": [rf"(is |was |any )?{READMISSION}( flag| event| status| yn)?", r"event", rf".*{READMISSION}.*"],
    "death": [rf"(is )?{DEATH}( flag| event| status| yn)?", rf".*\b{DEATH}\b.*"],
    "status": [r"status|event|outcome|state|type", r".*\b(status|event|outcome)\b( type| code)?"],
    "death_only": [r"death only"],
    "admitted": [
        r"(hospital |date of |date )?adm(i\w*|date|dt)?( date| dt| dttm| time| datetime| on| at)*",
        r".*\b(adm(i\w*|date|dt)?|date in)\b.*",
        r".*\b(start|begin|from|in)\b.*",
    ],
    "discharged": [
        r"(hospital |date of |date )?dis(ch\w*|date)?( date| dt| dttm| time| datetime| on| at)*",
        r".*\b(dis(ch\w*|date)?|date out)\b.*",
        r".*\b(stop|end|to|out)\b.*",
    ],
    "death_date": [r"dod|date of death", rf".*\b({DEATH}|dod).*"],
    "died": [r"hospital expire flag|(died|death) in (hospital|stay)|in ?hospital (death|mortality)"],
    "fate": [r".*\b(disch\w*|disposition|outcome)\b.*"],
    "vital_status": [r"(vital|life|living|survival|patient)? ?status"],
    "birth_date": [r".*\b(dob|birth\w*|born)\b.*"],
    "last_contact": [r".*\b(last (contact|seen|follow ?up|known)|(follow ?up|fu) end|end of follow ?up|censor\w*).*"],
}


def sureness(part: str, name: str) -> int:
    """How surely a column of this name plays the part, from 0 for not at all."""
    said, patterns = words(name), NAMES[part]
    ranks = (len(patterns) - at for at, pattern in enumerate(patterns) if re.fullmatch(pattern, said))
    return 0 if HISTORY.search(said) else next(ranks, 0)


def named_for(table: Table, part: str, fits: Callable[[Column], object], taken: Collection[str] = ()) -> list[Column]:
    """The columns whose name and contents suit the part, the surest name first."""
    ranks = {name: rank for name in table.columns if name not in taken and (rank := sureness(part, name))}
    return [table.columns[name] for name in sorted(ranks, key=ranks.__getitem__, reverse=True) if fits(table[name])]


def fatal_codes(column: Column) -> tuple[str, ...]:
    """The values that say in words that the patient died."""
    levels = column.values.categories[:100] if column.kind == CATEGORY else ()
    return tuple(level for level in levels if FATAL.match(words(level)))


def death_flags(table: Table) -> list[Column]:
    """The yes/no columns that are plainly called death."""
    flags = named_for(table, "death", lambda column: column.is_flag)
    return [column for column in flags if sureness("death", column.name) == len(NAMES["death"])]
