{# The stored type, so that the SQL's values are rounded as an insert would round them.
   Text stands in where a cast would cut a string short, or the type cannot be grouped. #}
{% macro _grouping_type(table, column) %}
    {{ return(adapter.dispatch('grouping_type', 'dbt_cascade')(table, column)) }}
{% endmacro %}


{% macro default__grouping_type(table, column) %}
    {{ return(dbt.type_string() if column.is_string() else column.data_type) }}
{% endmacro %}


{% macro postgres__grouping_type(table, column) %}
    {% if not column.dtype.startswith(('time', 'interval')) %}
        {% set groups = column.is_number() or column.dtype in ('boolean', 'date', 'jsonb', 'uuid') %}
        {{ return(column.data_type if groups else 'text') }}
    {% endif %}

    {# dbt does not report the precision of a timestamp(0). #}
    {% set sql %}
        select format_type(atttypid, atttypmod)
        from pg_attribute
        where attrelid = cast('{{ dbt.escape_single_quotes(table.render()) }}' as regclass)
            and attname = '{{ dbt.escape_single_quotes(column.name) }}'
    {% endset %}
    {{ return(run_query(sql)[0][0]) }}
{% endmacro %}
