{# A condition that is true for the rows of this batch, and for every row outside a batch. #}
{% macro in_batch(column=none) %}
    {% set batch = dbt_cascade._batch() %}
    {% if not batch %}
        {{ return('(1 = 1)') }}
    {% endif %}

    {% if column is none %}
        {% set column = dbt_cascade._event_time(model) %}
    {% elif column is not string or not column.strip() %}
        {% do dbt_cascade._fail('in_batch', model,
            "the column must be a name or an expression in quotes, such as in_batch('o.ordered_at'), "
            ~ "but is " ~ column | pprint ~ ".") %}
    {% endif %}
    {{ return('(' ~ dbt_cascade._time_filter(column, batch.start, batch.end) ~ ')') }}
{% endmacro %}
