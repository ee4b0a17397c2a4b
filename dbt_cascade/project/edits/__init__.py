"""Compare the project with an earlier version of it, node by node. No connection is opened."""
