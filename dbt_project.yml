name: dbt_cascade
version: "0.2.0"
config-version: 2
require-dbt-version: [">=1.10.0", "<3.0.0"]

macro-paths: [macros]
# tests/ holds the Python tests, and dbt would otherwise load it into every user's project.
test-paths: []
