{% macro _stage_rows(staged, sql) %}
    {% call statement('stage') %}{{ adapter.dispatch('_create_staged', 'dbt_cascade')(staged, sql) }}{% endcall %}
{% endmacro %}

{% macro default___create_staged(staged, sql) %}
    {{ get_create_table_as_sql(true, staged, sql) }}
{% endmacro %}

{# ClickHouse and Snowflake: leave out the model's table settings, which a staged table may not allow. #}
{% macro clickhouse___create_staged(staged, sql) %}
    create or replace table {{ staged }} engine = MergeTree order by tuple() as {{ sql }}
{% endmacro %}

{% macro snowflake___create_staged(staged, sql) %}
    create or replace transient table {{ staged }} as {{ sql }}
{% endmacro %}


{% macro _drop_staged(staged) %}
    {% call statement('unstage') %}drop table if exists {{ staged }}{% endcall %}
{% endmacro %}


{# This runs in dbt's own transaction, if the warehouse has transactions. #}
{% macro default___swap_rows(node, table, staged, columns, within) %}
    {% call statement('delete') %}delete from {{ table }} where {{ within }}{% endcall %}
    {% call statement('insert') %}insert into {{ table }} ({{ columns }}) select {{ columns }} from {{ staged }}{% endcall %}
{% endmacro %}

{# dbt opens no transaction on Snowflake or BigQuery, but a script can open one. #}
{% macro snowflake___swap_rows(node, table, staged, columns, within) %}
    {% call statement('swap') %}
        begin transaction;
        delete from {{ table }} where {{ within }};
        insert into {{ table }} ({{ columns }}) select {{ columns }} from {{ staged }};
        commit;
    {% endcall %}
{% endmacro %}

{% macro bigquery___swap_rows(node, table, staged, columns, within) %}
    {% do dbt_cascade.snowflake___swap_rows(node, table, staged, columns, within) %}
{% endmacro %}
