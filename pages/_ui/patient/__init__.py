"""The parts of the Patient, What if and Many patients pages."""
