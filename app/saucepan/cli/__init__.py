"""The `saucepan` command. Each module is one subcommand, and imports its heavy parts only when it runs."""
