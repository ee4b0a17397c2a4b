"""The command line: options, messages and exit status.

Each command imports the rest of the package only when it runs, so that `--help` is quick.
"""
