"""The parts of the Patient, What if and Ward list pages."""
