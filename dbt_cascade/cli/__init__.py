"""The command line: options, messages and exit status. It imports the rest only to do work."""
