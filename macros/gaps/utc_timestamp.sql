{# A date or timestamp of any kind as a plain UTC timestamp, read the way that dbt's batch filter reads it. #}
{% macro utc_timestamp(expression) %}
    {{ return(adapter.dispatch('utc_timestamp', 'dbt_cascade')(expression)) }}
{% endmacro %}


{% macro default__utc_timestamp(expression) -%}
    cast({{ expression }} as {{ dbt.type_timestamp() }})
{%- endmacro %}


{# A cast would use the session's zone. The epoch is the same in every session, whatever the type. #}
{% macro postgres__utc_timestamp(expression) -%}
    (timestamp '1970-01-01' + floor(extract(epoch from {{ expression }})) * interval '1 second')
{%- endmacro %}


{% macro duckdb__utc_timestamp(expression) -%}
    make_timestamp(epoch_us({{ expression }}))
{%- endmacro %}


{# dbt's filter has a zone, so Snowflake and Trino read a plain timestamp in the session's zone. #}
{% macro snowflake__utc_timestamp(expression) -%}
    cast(convert_timezone('UTC', cast({{ expression }} as timestamp_tz)) as timestamp_ntz)
{%- endmacro %}


{# With fewer digits, the cast would round 23:59:59.999999 into the next day. #}
{% macro trino__utc_timestamp(expression) -%}
    cast(cast({{ expression }} as timestamp(12) with time zone) at time zone 'UTC' as timestamp(12))
{%- endmacro %}


{# Only `timestamp` is an instant. Against a date or a timestamp_ntz, the filter loses its zone. #}
{% macro spark__utc_timestamp(expression) -%}
    case
        when typeof({{ expression }}) = 'timestamp'
            then timestamp_ntz '1970-01-01 00:00:00' + make_dt_interval(0, 0, 0, unix_seconds(cast({{ expression }} as timestamp)))
        else cast({{ expression }} as timestamp_ntz)
    end
{%- endmacro %}


{# dbt's filter has no zone, so it compares local times: in the column's zone, or else in the session's. #}
{% macro clickhouse__utc_timestamp(expression) -%}
    toDateTime(toString(toDateTime({{ expression }})), 'UTC')
{%- endmacro %}


{% macro sqlserver__utc_timestamp(expression) -%}
    cast(switchoffset(cast({{ expression }} as datetimeoffset), '+00:00') as datetime2(7))
{%- endmacro %}


{% macro fabric__utc_timestamp(expression) -%}
    {{ dbt_cascade.sqlserver__utc_timestamp(expression) }}
{%- endmacro %}
