"""Our SQL for the warehouses that cannot run here, as their own adapters render it.

BigQuery's goes through Google's analyzer, which checks names and types. The others' is only parsed.
"""

import re
from datetime import datetime, timezone
from types import SimpleNamespace

import pytest
import sqlglot

import dbt_cascade
from dbt_cascade.adapters import adapter_of
from dbt_cascade.api.workspace import Workspace
from dbt_cascade.project.warehouse.session import connected
from dbt_cascade.project.writing.leftovers import Leftovers
from dbt_cascade.time.ranges import Window
from tests.engines.offline import PROFILES, Offline
from tests.engines.shop import run_dbt
from tests.harness import microbatch

pytestmark = pytest.mark.offline

AS_OF = "2026-01-03"
COPY = "select * from {{ source('raw', 'events') }}"
BY_HAND = """
    select * from {{ source('raw', 'events').render() }}
    where happened >= {{ dbt_cascade.window_start('events') }}
        and happened < {{ dbt_cascade.window_end('events') }}
        and {{ dbt_cascade.in_batch() }}
"""
WIDE = "select * from {{ dbt_cascade.wsource('raw', 'events') }} where {{ dbt_cascade.in_batch() }}"
TYPES = {
    "athena": ("timestamp", "varchar", "double"),
    "databricks": ("timestamp", "string", "double"),
    "redshift": ("timestamp with time zone", "character varying", "double precision"),
    "sqlserver": ("datetime2", "varchar", "float"),
}


def write(project, **config):
    def model(sql, zhao=None):
        return microbatch(sql, zhao, event_time="happened", **config)

    times = {"event_time": "happened", "loaded_at_field": "loaded_at"}
    raw = {"name": "raw", "schema": "app", "tables": [{"name": "events", "config": times}]}
    tested = {"name": "copied", "data_tests": ["dbt_cascade.no_missing_batches"]}
    project.write(
        {
            "models/raw.yml": {"sources": [raw], "models": [tested]},
            "models/copied.sql": model(COPY),
            "models/by_hand.sql": model(BY_HAND, {"lookback": 1}),
            "models/wide.sql": model(WIDE, {"lookback": 1}),
        }
    )


def ask_everything(project):
    """The SQL of --changed-since, --fill-gaps, audit and the generic test."""
    dbt_cascade.plan(project_dir=project.dir, changed_since=AS_OF, fill_gaps=True, as_of=AS_OF)
    audit = dbt_cascade.audit(project_dir=project.dir, as_of=AS_OF)
    assert [(model.status, model.reason) for model in audit.models] == [("ok", None)] * 3
    (test,) = run_dbt(project, "compile", "--select=test_type:generic")
    assert sum("as missing_rows" in sql for sql in project.sent) == 3
    return [*project.sent, test.node.compiled_code]


def before_a_write(project):
    """The SQL that `apply` sends before dbt writes January 2 and 3 of `copied`."""
    workspace, id_ = Workspace.open(project.dir), "model.p.copied"
    window = Window(*(datetime(2026, 1, day, tzinfo=timezone.utc) for day in (2, 4)))
    project.sent.clear()
    with connected(workspace.dbt) as (session, adapter), adapter.connection_named(id_):
        adapter.config.load_dependencies()
        leftovers = Leftovers(session.manifest, workspace.graph, {id_: [window]}, [], print)
        data = SimpleNamespace(node_info=SimpleNamespace(unique_id=id_), batch_index=1)
        for name in ("LogStartBatch", "NodeExecuting"):
            leftovers(SimpleNamespace(info=SimpleNamespace(name=name), data=data))
    return project.sent


def offline(adapter_type, tmp_path, monkeypatch):
    project = Offline(tmp_path, adapter_type, monkeypatch)
    time, text, double = TYPES[adapter_type]
    types = {"happened": time, "loaded_at": time, "id": text, "amount": double}
    project.columns = [project.adapter_class.Column(*column) for column in types.items()]
    return project


@pytest.mark.parametrize("adapter_type", sorted(PROFILES.keys() - {"bigquery"}))
def test_every_query_parses_in_the_adapters_dialect(adapter_type, tmp_path, monkeypatch):
    project = offline(adapter_type, tmp_path, monkeypatch)
    write(project, batch_size="hour", begin="2026-01-03")

    queries = ask_everything(project)

    for sql in queries:
        assert isinstance(
            sqlglot.parse_one(sql, adapter_of(adapter_type).dialect), sqlglot.exp.Query
        )
    assert not re.search(r"regclass|, 0\) AS DATE", "\n".join(queries))


def test_athena_drops_an_emptied_hive_partition_with_its_files(tmp_path, monkeypatch):
    project, dropped = offline("athena", tmp_path, monkeypatch), []
    monkeypatch.setattr(
        project.adapter_class, "clean_up_partitions", lambda _, table, where: dropped.append(where)
    )
    write(project, partitioned_by=["happened", "id"])
    project.answers = {"except select": [("0", "=2026-01-02", "=O'Hara")]}

    for sql in before_a_write(project):
        sqlglot.parse_one(sql, "athena")

    assert dropped == ["happened='2026-01-02' and id='O''Hara'"]


def test_athena_deletes_the_keys_that_are_gone_from_iceberg(tmp_path, monkeypatch):
    project = offline("athena", tmp_path, monkeypatch)
    write(project, table_type="iceberg", unique_key="id")
    project.answers = {"as leftover": [(None, "2")]}

    sent = [sqlglot.parse_one(sql, "athena").key for sql in before_a_write(project)]

    assert sent == ["union", "select", "delete"]


def analyzer_for(fields):
    from zetasql import types
    from zetasql.api import Analyzer, CatalogBuilder, TableBuilder, TypeFactory

    def type_of(field):
        if field.fields:
            kind = TypeFactory.create_struct_type([(f.name, type_of(f)) for f in field.fields])
        else:
            name = field.field_type.replace("FLOAT64", "DOUBLE")
            kind = TypeFactory.create_simple_type(types.TypeKind[f"TYPE_{name}"])
        return TypeFactory.create_array_type(kind) if field.mode == "REPEATED" else kind

    language = types.LanguageOptions.maximum_features()
    language.product_mode = types.ProductMode.PRODUCT_EXTERNAL
    catalog = CatalogBuilder("shop")
    for name in ("events", "copied", "by_hand", "wide"):
        table = TableBuilder(name)
        for field in fields:
            table.add_column(field.name, type_of(field))
        catalog.add_table(table.build())
    catalog.with_builtin_functions(types.ZetaSQLBuiltinFunctionOptions(language_options=language))
    return Analyzer(types.AnalyzerOptions(language_options=language), catalog.build())


@pytest.mark.parametrize(
    ("time", "batch_size"), [("DATE", "day"), ("DATETIME", "hour"), ("TIMESTAMP", "day")]
)
def test_bigquerys_sql_passes_googles_analyzer(time, batch_size, tmp_path, monkeypatch):
    from google.cloud.bigquery import SchemaField

    project = Offline(tmp_path, "bigquery", monkeypatch)
    kinds = {"happened": time, "loaded_at": "TIMESTAMP", "part": "TIMESTAMP", "id": "STRING"}
    kinds |= {"amount": "FLOAT64", "price": "NUMERIC", "place": "GEOGRAPHY", "extra": "JSON"}
    fields = [SchemaField(*column) for column in kinds.items()]
    fields += [SchemaField(f"many_{kind}", kind, "REPEATED") for kind in ("STRING", "FLOAT64")]
    fields += [SchemaField("nested", "RECORD", fields=[SchemaField("place", "GEOGRAPHY")])]
    project.columns = list(map(project.adapter_class.Column.create_from_field, fields))
    partition = {"field": "part", "data_type": "timestamp", "granularity": batch_size}
    write(project, batch_size=batch_size, begin="2026-01-02", partition_by=partition)

    queries = [*ask_everything(project), *before_a_write(project)]

    analyzer = analyzer_for(fields)
    for sql in queries:
        analyzer.analyze_statement(sql.replace("`shop`.`app`.", ""))
    assert queries[-1].startswith("delete from")
    on_our_table = [sql for sql in queries if "`app`.`copied`" in sql]
    assert len(on_our_table) == 4
    assert all("cast(part as timestamp) >= '2026-01-02" in sql for sql in on_our_table)
