"""A copy of the demo shop, with an empty warehouse and its packages installed."""

import shutil

from tests.harness.project import REPO, DbtProject

_BUILT = shutil.ignore_patterns("target", "logs", "dbt_packages", "*.duckdb*", "package-lock.yml")


class Shop(DbtProject):
    def __init__(self, folder):
        self.dir = shutil.copytree(REPO / "integration_tests", folder, ignore=_BUILT)
        self.database = folder / "shop.duckdb"
        profile = (
            (folder / "profiles.yml").read_text().replace("'shop.duckdb'", f"'{self.database}'")
        )
        self.write({"profiles.yml": profile, "packages.yml": {"packages": [{"local": str(REPO)}]}})
        self.dbt("deps")
