"""Make a rebuilt batch hold just what its SQL gives, where dbt's own write does not.

This writes to the warehouse, through the user's adapter. It needs no macro of ours.
"""
