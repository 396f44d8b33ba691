"""Four companion methods: second opinions, and borrowing from a published model."""
