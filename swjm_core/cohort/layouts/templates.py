"""The same three invented patients in each layout, to fill in."""

TEMPLATES = {
    "intervals": """\
patient_id,start_day,stop_day,readmission,death,age,sex,sodium
P001,0,45,1,0,71,Female,138
P001,45,210,1,0,71,Female,134
P001,210,365,0,0,71,Female,136
P002,0,365,0,0,58,Male,141
P003,0,30,1,0,83,Male,131
P003,30,120,0,1,83,Male,129
""",
    "events": """\
patient_id,day,outcome,age,sex
P001,45,readmission,71,Female
P001,210,readmission,71,Female
P001,365,censored,71,Female
P002,365,censored,58,Male
P003,30,readmission,83,Male
P003,120,death,83,Male
""",
    "patients": """\
patient_id,days_to_readmission,readmitted,follow_up_days,died,age,sex
P001,45,yes,365,no,71,Female
P002,,no,365,no,58,Male
P003,30,yes,120,yes,83,Male
""",
    "admissions": """\
patient_id,admitted,discharged,death_date,last_contact,birth_date,sex,sodium
P001,2023-01-03,2023-01-10,,2024-01-10,1951-06-14,Female,138
P001,2023-02-24,2023-02-28,,2024-01-10,1951-06-14,Female,134
P001,2023-08-08,2023-08-15,,2024-01-10,1951-06-14,Female,136
P002,2023-03-01,2023-03-04,,2024-03-03,1964-09-30,Male,141
P003,2023-05-02,2023-05-12,2023-09-09,,1940-01-22,Male,131
P003,2023-06-11,2023-06-20,2023-09-09,,1940-01-22,Male,129
""",
}
