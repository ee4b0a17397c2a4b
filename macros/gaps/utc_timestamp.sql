{# A date or timestamp of any kind as the plain UTC timestamp that dbt's batch filter takes it for. #}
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
