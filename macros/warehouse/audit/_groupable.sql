{# SQL that gives {} the stored column's type, so that values are rounded as an insert would round
   them. Text is used where that cast would truncate a string, or where the type cannot be grouped. #}
{% macro _groupable(table, column) %}
    {{ return(adapter.dispatch('groupable', 'dbt_cascade')(table, column)) }}
{% endmacro %}


{% macro default__groupable(table, column) -%}
    cast({} as {{ dbt.type_string() if column.is_string() else column.data_type }})
{%- endmacro %}


{% macro postgres__groupable(table, column) %}
    {% if not column.dtype.startswith(('time', 'interval')) %}
        {% set groups = column.is_number() or column.dtype in ('boolean', 'date', 'jsonb', 'uuid') %}
        {{ return('cast({} as ' ~ (column.data_type if groups else 'text') ~ ')') }}
    {% endif %}

    {# dbt does not report the precision of a timestamp(0). #}
    {% set sql %}
        select format_type(atttypid, atttypmod)
        from pg_attribute
        where attrelid = cast('{{ dbt.escape_single_quotes(table.render()) }}' as regclass)
            and attname = '{{ dbt.escape_single_quotes(column.name) }}'
    {% endset %}
    {{ return('cast({} as ' ~ run_query(sql)[0][0] ~ ')') }}
{% endmacro %}


{# Redshift would otherwise inherit the Postgres macro, and its `text` holds only 256 bytes. #}
{% macro redshift__groupable(table, column) -%}
    cast({} as {{ 'varchar(max)' if column.is_string() else column.data_type }})
{%- endmacro %}


{% macro bigquery__groupable(table, column) %}
    {% set is_nested = column.data_type.startswith(('ARRAY', 'STRUCT')) %}
    {% if is_nested or column.dtype | upper in ('GEOGRAPHY', 'JSON') %}
        {# A table holds a NULL array as an empty one. #}
        {{ return('to_json_string(ifnull({}, []))' if column.mode == 'REPEATED' else 'to_json_string({})') }}
    {% endif %}
    {{ return('cast({} as ' ~ column.data_type ~ ')') }}
{% endmacro %}


{# The stored type says Nullable where it must, and String has no length. #}
{% macro clickhouse__groupable(table, column) -%}
    cast({} as {{ column.data_type }})
{%- endmacro %}
