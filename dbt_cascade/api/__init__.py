"""The Python interface: load, select, cascade."""
