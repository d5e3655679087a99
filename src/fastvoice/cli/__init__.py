"""The command line: arguments and progress, no logic."""
