"""Everything that is read from a dbt project. Only this package imports dbt, and lazily."""
