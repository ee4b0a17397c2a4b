{# The start of the batch that a row belongs to, as a plain timestamp in UTC. #}
{% macro _batch_start(event_time, batch_size) %}
    {% set truncated = adapter.dispatch('truncated', 'dbt_cascade')(dbt_cascade.utc_timestamp(event_time), batch_size) %}
    {{ return('cast(' ~ truncated ~ ' as ' ~ dbt_cascade._plain_timestamp() ~ ')') }}
{% endmacro %}


{# `instant` as SQL of the same type. #}
{% macro _batch_literal(instant) -%}
    cast('{{ instant.strftime("%Y-%m-%d %H:%M:%S") }}' as {{ dbt_cascade._plain_timestamp() }})
{%- endmacro %}


{# The type of a timestamp that no session's time zone can move. #}
{% macro _plain_timestamp() %}
    {{ return({
        'clickhouse': "DateTime64(0, 'UTC')",
        'databricks': 'timestamp_ntz',
        'snowflake': 'timestamp_ntz',
        'spark': 'timestamp_ntz',
    }.get(target.type) or dbt.type_timestamp()) }}
{% endmacro %}


{% macro default__truncated(timestamp, unit) -%}
    {{ dbt.date_trunc(unit, timestamp) }}
{%- endmacro %}


{# Spark's date_trunc works in the session's zone, which may skip an hour. #}
{% macro spark__truncated(timestamp, unit) -%}
    {%- if unit == 'hour' -%}
        cast(to_date({{ timestamp }}) as timestamp_ntz) + make_dt_interval(0, extract(hour from {{ timestamp }}))
    {%- else -%}
        to_date({{ dbt.date_trunc(unit, 'to_date(' ~ timestamp ~ ')') }})
    {%- endif -%}
{%- endmacro %}


{# The date_trunc of these adapters casts to a date, which loses the hour. #}
{% macro sqlserver__truncated(timestamp, unit) -%}
    dateadd({{ unit }}, datediff({{ unit }}, 0, {{ timestamp }}), 0)
{%- endmacro %}


{% macro fabric__truncated(timestamp, unit) -%}
    {{ dbt_cascade.sqlserver__truncated(timestamp, unit) }}
{%- endmacro %}
