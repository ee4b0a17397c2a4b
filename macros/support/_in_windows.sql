{# A condition that `column` is within one of the [start, end] pairs. Either end may be none.
   Errors name replace_rows, because it is the only macro in which a user types the pairs. #}
{% macro _in_windows(node, windows, column=none) %}
    {% set column = column or dbt_cascade._dated_by(node) %}
    {% set conditions = [] %}
    {% for start, end in windows %}
        {% set start = start and dbt_cascade._instant('replace_rows', node, 'start', start) %}
        {% set end = end and dbt_cascade._instant('replace_rows', node, 'end', end) %}
        {% do conditions.append('(' ~ (dbt_cascade._time_filter(column, start, end) if start or end else '1 = 1') ~ ')') %}
    {% endfor %}
    {{ return('(' ~ conditions | join(' or ') ~ ')') }}
{% endmacro %}
