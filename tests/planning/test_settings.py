import pytest

from dbt_cascade.errors import ProjectError
from dbt_cascade.project.settings import Settings, read_settings

CLEAN = "dbt-command: uv run dbt\ndbt-plan:\n  max-window-expansion-days: 30\n"


def test_files_merge_from_the_git_root_down(tmp_path):
    project = tmp_path / "repository/analytics"
    project.mkdir(parents=True)
    (tmp_path / "repository/.git").mkdir()
    (tmp_path / "zhao.yml").write_text("dbt-args: --outside-the-repository")
    (tmp_path / "repository/zhao.yml").write_text(f"{CLEAN}against: trunk\nanother-tool: {{a: 1}}")
    (project / "zhao.yml").write_text("against: release\ndbt-plan:")
    assert read_settings(project) == Settings("uv run dbt", "", "release", 30)


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.replace(" ", "\N{NO-BREAK SPACE}").encode(),
        CLEAN.replace("\n", "\r\n").encode(),
        CLEAN.replace("30", '"30"').replace("uv run dbt", "[uv, run, dbt]").encode(),
    ],
)
def test_files_as_people_save_them(tmp_path, saved):
    (tmp_path / "zhao.yml").write_bytes(saved)
    assert read_settings(tmp_path) == Settings("uv run dbt", max_days=30)


@pytest.mark.parametrize(
    ("saved", "message"),
    [
        (b"dbt-command: [", "not readable YAML"),
        (b"# caf\xe9", "save it as UTF-8"),
        (b"- a", "must hold `key: value` lines"),
        (b"against: 1.10", "Put it in quotes"),
        (b"dbt_args: --target prod", "write 'dbt_args' as 'dbt-args'"),
        (b"max-window-expansion-days: 3", "under 'dbt-plan:'"),
        (b"dbt-plan: {max_window_expansion_days: 3}", "Did you mean"),
        (b"dbt-plan: {max-window-expansion-days: -1}", "whole number of days"),
    ],
)
def test_broken_files(tmp_path, saved, message):
    (tmp_path / "zhao.yml").write_bytes(saved)
    with pytest.raises(ProjectError, match=message):
        read_settings(tmp_path)
