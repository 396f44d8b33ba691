"""Which columns start switched off, and why."""
