"""Count a table's wrong rows in the database, with SQL that uses none of our code."""


def wrong_rows(warehouse, table, right_sql):
    """How many rows the table lacks, and how many it should not have."""
    ((missing, extra),) = warehouse.sql(f"""
        select coalesce(sum(greatest(surplus, 0)), 0), coalesce(sum(greatest(-surplus, 0)), 0)
        from (
            select sum(side) as surplus
            from (
                select 1 as side, * from ({right_sql}) rebuilt
                union all select -1, * from {table}
            ) both_sides
            group by day, id, v
        ) counted""")
    return int(missing), int(extra)
