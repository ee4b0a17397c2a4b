"""Correct one day of the shop's orders, and repair the tables with and without a plan."""

import os
import shlex
import subprocess
import sys
from pathlib import Path

import warehouse

SHOP = Path(__file__).resolve().parent
DATABASE = SHOP / "shop.duckdb"
PROGRAMS = Path(sys.executable).parent


def run(program, *args):
    print(f"$ {shlex.join([program, *args])}", flush=True)
    variables = {**os.environ, "DO_NOT_TRACK": "1", "DBT_QUIET": "true"}
    subprocess.run([PROGRAMS / program, *args], cwd=SHOP, env=variables, check=True)


def build(start, end):
    run("dbt", "build", "--event-time-start", start, "--event-time-end", end)


def count_wrong_rows():
    counts = {table: len(days) for table, days in warehouse.wrong_rows(DATABASE).items()}
    detail = ", ".join(f"{table} {count}" for table, count in counts.items() if count)
    print(
        f"=> {sum(counts.values())} rows differ from a full rebuild", f"({detail})" * bool(detail)
    )
    return sum(counts.values())


def main():
    print("1. Build a month of the shop.")
    DATABASE.unlink(missing_ok=True)
    warehouse.execute(DATABASE, warehouse.LOAD)
    run("dbt", "deps")
    build(warehouse.FIRST_DAY, warehouse.END_DAY)

    print(
        f"\n2. The orders of {warehouse.CORRECTED_DAY} are corrected. Rebuild that day in plain dbt."
    )
    warehouse.execute(DATABASE, warehouse.CORRECT)
    build(warehouse.CORRECTED_DAY, "2026-07-02")
    count_wrong_rows()

    print("\n3. Plan what the correction reaches.")
    change = f"source:raw.orders={warehouse.CORRECTED_DAY}"
    run("dbt-cascade", "--changed", change, "--pretty")

    print("\n4. Run the plan.")
    run("dbt-cascade", "apply")
    return 1 if count_wrong_rows() else 0


if __name__ == "__main__":
    sys.exit(main())
