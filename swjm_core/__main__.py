"""`python -m swjm_core` is the `swjm` command."""

from swjm_core.cli import main

raise SystemExit(main())
