"""Make a rebuilt batch hold exactly the rows of its SQL, on warehouses where dbt leaves old rows.

This writes to the warehouse, through the user's adapter. It does not need our macro package.
"""
