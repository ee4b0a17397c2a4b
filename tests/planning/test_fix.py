"""`check --fix` changes what it must, where it is set, and no other byte."""

import json
import shutil
import subprocess

import pytest

from dbt_cascade import Project
from dbt_cascade.errors import OutputError
from tests.harness import DbtProject, DuckDB
from tests.planning.small import SOURCES

FRAME = "sum(x) over (order by day range interval '6 days' preceding)"
ROLLING = f"select day, {FRAME} as x from {{{{ ⟦dbt_cascade.w⟧ref('a') }}}}"
OPEN, CLOSE = "⟦select * from (\n⟧", "⟦\n) as windowed\nwhere {{ dbt_cascade.in_batch() }}⟧"
QUERY = OPEN + ROLLING + CLOSE
WIDENED = QUERY.replace("⟦", "").replace("⟧", "")
CONFIG = "⟦{{ config(meta={'zhao': {'lookback': 6}}) }}\n⟧"
BY_START = (
    "select cast('{{ model.batch.event_time_start if model.batch }}' as date) as day, sum(x) as x"
)

# In each file, «this» is there only before the fix, and ⟦this⟧ only after it.
FIXED = {
    "models/bare.sql": f"{CONFIG}{QUERY}\n",
    "models/on_one_line.sql": "{{ config(tags=['a']⟦, meta={'zhao': {'lookback': 6}}⟧) }} " + QUERY,
    "models/on_many_lines.sql": (
        "{{\n  config(\n    tags=['a']⟦,\n    meta={'zhao': {'lookback': 6}}⟧,\n  )\n}}\n\n" + QUERY
    ),
    "models/by_dict.sql": "{{ config({'tags': ['a']⟦, 'meta': {'zhao': {'lookback': 6}}⟧}) }}" + QUERY,
    "models/other_meta.sql": "{{ config(meta={\"owner\": var('o', 'x')⟦, 'zhao': {'lookback': 6}⟧}) }}" + QUERY,
    "models/other_keys.sql": "{{ config(meta={'zhao': {'sparse': true⟦, 'lookback': 6⟧}}) }}" + QUERY,
    "models/narrow.sql": "{{ config(meta={'zhao': {\"lookback\" : «3»⟦6⟧ }}) }}" + WIDENED,
    "models/expanded.sql": "{{ config(meta={'zhao': {'lookback': «3»⟦6⟧}}) }}"
    + WIDENED.replace("('a')", "('a'«, expand_back=3, expand_back_unit='day'», alias='t')"),
    "models/untrimmed.sql": "{{ config(meta={'zhao': {'lookback': 6}}) }}\n"
    + OPEN + ROLLING.replace("⟦", "").replace("⟧", "") + CLOSE,
    "models/windows.sql": f"\ufeff{CONFIG}-- für Zoë\n{QUERY}\n\n".replace("\n", "\r\n"),
    "models/commented.sql": (
        f"{CONFIG}-- it's {{{{ ⟦dbt_cascade.w⟧ref('a') }}}}\n/* ref('a'); */ {{# ref('a') #}}\n"
        f"{{%- set n = 1 -%}}\n{OPEN}{ROLLING} -- why; not{CLOSE}\n-- the end\n/* ; */"
    ),
    "models/semicolon.sql": f"{CONFIG}{QUERY}; -- done\n",
    "models/with_jinja.sql": (
        f"{CONFIG}{{% set parent = ⟦dbt_cascade.w⟧ref( \"p\", 'a' ) %}}\n"
        f"{OPEN}with t as (select * from {{{{ parent }}}})\n"
        f"select day, {FRAME} as x from t\n{{% if true %}}\nwhere x > 0\n{{% endif %}}{CLOSE}\n"
    ),
    "models/two_parents.sql": (
        "⟦{{ config(meta={'zhao': {'lookback_overrides': {'raw.events': 6}}}) }}\n⟧"
        f"{OPEN}select day, {FRAME} as x from {{{{ ⟦dbt_cascade.w⟧source('raw', 'events') }}}}\n"
        f"union all select day, x from {{{{ ref('a') }}}}{CLOSE}"
    ),
    "models/merged/inheriting.sql": "⟦{{ config(meta={'zhao': {'merge_batches': 31, 'lookback': 6}}) }}\n⟧" + QUERY,
    "models/merged/snapshot.sql": "⟦{{ config(meta={'zhao': {'merge_batches': 1}}) }}\n⟧"
    + BY_START + " from {{ ref('a') }}",
    "models/in_project_file.sql": QUERY,
    "models/in_block.sql": QUERY,
    "models/in_flow.sql": WIDENED,
    "models/in_list.sql": WIDENED.replace(FRAME, "x").replace("select day,", "select day + 2 as day,"),
    "models/anchored.sql": "⟦{{ config(meta={'zhao': {'sparse': True, 'lookback': 6}}) }}\n⟧" + QUERY,
    "models/properties.yml": """\
# Zoë's models
models:
  - name: in_block
    config:
      meta:
        zhao:
          sparse: true  # holidays⟦
          lookback: 6⟧
        # who to ask
        owner: me
  - name: in_flow
    meta: {zhao: {lookback: «'3'»⟦6⟧, audit: true}}
  - name: in_list
    config:
      meta:
        zhao:
          offsets:
          «- -9 days»⟦  [-2 days, -9 days]⟧
  - name: anchored
    config: {meta: &shared {zhao: {sparse: true}}}
  - name: a
    config: {meta: *shared}
""".replace("\n", "\r\n"),
    "dbt_project.yml": """\
name: p
profile: p
models:
  +materialized: incremental
  +incremental_strategy: microbatch
  +event_time: day
  +batch_size: day
  +begin: '2026-01-01'
  p:
    merged:
      +meta: {zhao: {merge_batches: 31}}
    computed:
      +meta: {zhao: {merge_batches: "{{ var('n', 2) }}"}}
    in_project_file:
      +meta: {zhao: {sparse: true⟦, lookback: 6⟧}}
""",
}  # fmt: skip
PLAIN = ROLLING.replace("⟦dbt_cascade.w⟧", "")
# file: (text, part of the reason)
LEFT = {
    "models/by_var.sql": ("{{ config(meta={'zhao': {'lookback': var('n', 3)}}) }}" + WIDENED, "`lookback` is computed"),
    "models/by_macro.sql": ("{{ declare() }}" + WIDENED, "meta.zhao is computed"),
    "models/computed/shared.sql": (PLAIN, "shares a meta.zhao in dbt_project.yml"),
    "models/read_in_macro.sql": (PLAIN.replace("ref('a')", "read()"), "in a macro"),
    "models/also_by_key.sql": (
        f"with b as (select * from {{{{ ref('bare') }}}}) select r.day, b.x from ({PLAIN}) as r join b using (x)",
        "how many dates of bare",
    ),
    "models/trimmed_early.sql": (PLAIN + " where {{ dbt_cascade.in_batch() }}", "trim_misplaced"),
    "models/locked.sql": (PLAIN, "read-only"),
    "models/left_over.sql": ("select * from {{ zhao_utils.wref('a') }}", "edit the model yourself"),
    "dbt_packages/theirs/models/installed.sql": (PLAIN, "installed package theirs"),
}  # fmt: skip
OTHERS = {
    "models/raw.yml": SOURCES,
    "models/a.sql": "select day, x from {{ source('raw', 'events') }}",
    "macros/own.sql": "{% macro read() %}{{ return(ref('a')) }}{% endmacro %}"
    "{% macro declare() %}{{ config(meta={'zhao': {'lookback': 3}}) }}{% endmacro %}",
    "dbt_packages/theirs/dbt_project.yml": "name: theirs",
    "packages.yml": "packages: [{local: dbt_cascade}, {local: theirs}]",
}


def without(marked, dropped, kept):
    pieces = marked.replace(dropped[1], dropped[0]).split(dropped[0])
    return "".join(pieces[::2]).replace(kept[0], "").replace(kept[1], "").encode()


BEFORE = {name: without(text, "⟦⟧", "«»") for name, text in FIXED.items()}
AFTER = {name: without(text, "«»", "⟦⟧") for name, text in FIXED.items()}
UNTOUCHED = {name: text.encode() for name, (text, _) in LEFT.items()}


def write(folder):
    project = DbtProject(folder, DuckDB(folder))
    project.write(OTHERS)
    for name, content in (BEFORE | UNTOUCHED).items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    (folder / "models/locked.sql").chmod(0o444)
    (folder / "models/bare.sql").chmod(0o640)
    return project


def contents(project):
    return {name: (project.dir / name).read_bytes() for name in (*FIXED, *LEFT)}


@pytest.fixture(scope="module")
def fixed(tmp_path_factory):
    project = write(tmp_path_factory.mktemp("fix"))
    return project, Project.load(project.dir).fix()


@pytest.fixture(scope="module")
def unfixed(tmp_path_factory):
    return write(tmp_path_factory.mktemp("diff"))


@pytest.mark.parametrize("name", FIXED)
def test_the_text_after_the_fix(fixed, name):
    assert contents(fixed[0])[name].decode() == AFTER[name].decode()


@pytest.mark.parametrize("name", LEFT)
def test_what_cannot_be_fixed_is_left_as_it_was_and_the_reason_is_given(fixed, name):
    project, fixes = fixed
    (reason,) = {reason for finding, reason in fixes.left if name.endswith(finding.file)}
    assert LEFT[name][1] in reason
    assert contents(project)[name] == UNTOUCHED[name]


@pytest.mark.versions
def test_dbt_reads_the_edits_and_a_second_fix_changes_nothing(fixed):
    project, first = fixed
    second = Project.load(project.dir).fix()
    assert (second.fixed, second.files, second.left) == ((), (), first.left)
    assert len({finding.model for finding, _ in second.left}) == len(LEFT)
    assert (project.dir / "models/bare.sql").stat().st_mode & 0o777 == 0o640


def test_the_diff_writes_nothing_and_git_can_apply_it(unfixed, tmp_path):
    fixes = Project.load(unfixed.dir).fix(write=False)
    assert contents(unfixed) == BEFORE | UNTOUCHED
    shutil.copytree(unfixed.dir, tmp_path / "copy", symlinks=True)
    subprocess.run(["git", "apply"], input=fixes.diff.encode(), cwd=tmp_path / "copy", check=True)
    assert {name: (tmp_path / "copy" / name).read_bytes() for name in FIXED} == AFTER


@pytest.mark.slow
def test_it_writes_every_file_or_none(tmp_path, monkeypatch):
    from dbt_cascade.project.fixing import rewriting

    project = write(tmp_path)
    fixes = Project.load(project.dir).fix(write=False)
    write_whole = rewriting.write_whole

    def fail_on_yaml(path, text):
        if path.name == "properties.yml":
            raise OutputError("the disk is full")
        write_whole(path, text)

    monkeypatch.setattr(rewriting, "write_whole", fail_on_yaml)
    with pytest.raises(OutputError, match="disk is full"):
        fixes.write()
    assert contents(project) == BEFORE | UNTOUCHED

    project.write({"models/with_jinja.sql": "select 1"})
    with pytest.raises(OutputError, match=r"with_jinja.sql has changed"):
        fixes.write()
    assert contents(project)["models/bare.sql"] == BEFORE["models/bare.sql"]


@pytest.mark.slow
def test_the_command(tmp_path):
    project = write(tmp_path)
    shown = project.cascade("check", "--diff", "-s", "bare", "by_var", status=1)
    assert shown.stdout.startswith("--- a/models/bare.sql\n+++ b/models/bare.sql\n")
    assert "not fixed: its `lookback` is computed by Jinja" in shown.stderr
    assert shown.stderr.endswith("--fix would fix 1 finding in 1 file; 1 left\n")

    done = project.cascade("check", "--fix", "-s", "bare")
    assert done.stdout == "models/bare.sql: fixed [needs_window] bare\n"
    assert contents(project) == BEFORE | UNTOUCHED | {"models/bare.sql": AFTER["models/bare.sql"]}

    left = json.loads(
        project.cascade("check", "--fix", "-s", "by_var", "--format", "json", status=1).stdout
    )
    assert (left["fixed"], left["diff"], left["findings"][0]["code"]) == (
        [],
        "",
        "window_too_narrow",
    )
    assert "Give one of the two" in project.cascade("check", "--fix", "--diff", status=2).stderr
