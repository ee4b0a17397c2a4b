{# The first day on which the model's table has rows, or none. #}
{% macro _first_day(unique_id) %}
    {% set node = graph.nodes[unique_id] %}
    {% set table = dbt_cascade._stored(node) %}
    {% set days = table and dbt_cascade._days_of(table, dbt_cascade._dated_by(node)) %}
    {{ return({'day': days[0] if days else none}) }}
{% endmacro %}


{# The days, as 2026-07-01, on which `rows` has any. #}
{% macro _days_of(rows, event_time) %}
    {% set days = [] %}
    {% for start in dbt_cascade._batch_starts(dbt_cascade._batches_with_rows(rows, event_time, 'day')) %}
        {% do days.append(start[:10]) %}
    {% endfor %}
    {{ return(days) }}
{% endmacro %}
