{# A condition that the rows of the [start, end] pairs meet. An end may be none. #}
{% macro _in_windows(node, windows, column=none) %}
    {% set conditions = [] %}
    {% for start, end in windows %}
        {% set span = dbt_cascade._instant('audit', node, 'start', start), end and dbt_cascade._instant('audit', node, 'end', end) %}
        {% do conditions.append('(' ~ dbt_cascade._time_filter(column or dbt_cascade._dated_by(node), *span) ~ ')') %}
    {% endfor %}
    {{ return('(' ~ conditions | join(' or ') ~ ')') }}
{% endmacro %}
