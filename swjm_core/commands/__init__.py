"""The subcommands of `swjm`, and the options they share."""
