"""The parts of the Borrowing and Matched sets pages."""
