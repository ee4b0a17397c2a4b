{# Fail unless the model trims its output to the batch, and does so after its window functions.
   `ends` lists the sides, 'start' and 'end', on which the model reads beyond its batch. #}
{% macro _require_trim(macro, parent, ends) %}
    {% set sql = dbt_cascade._outline(model.raw_code) %}
    {% set fix = 'select * from <the CTE that holds the query> where {{ dbt_cascade.in_batch() }}' %}

    {% if '__in_batch__' not in sql and '__trim__' not in sql %}
        {% do dbt_cascade._fail(macro, model,
            "it reads '" ~ parent ~ "' beyond its batch and does not trim its output, so each batch would "
            ~ 'overwrite its neighbours with partial rows. End the model with:\n    ' ~ fix
            ~ '\nIf your own macro trims the output, set `trimmed: true` in meta.zhao.') %}
    {% elif dbt_cascade._trims_before_window(dbt_cascade._with_trims_marked(sql, ends), model.config.event_time) %}
        {% do dbt_cascade._fail(macro, model,
            'the trim filters a select that has an OVER, so the rows around the batch are gone before '
            ~ 'the window function sees them. Take the trim out of that select, and end the model with:\n    ' ~ fix
            ~ '\nIf that window needs no rows from outside the batch, set `trimmed: true` in meta.zhao.') %}
    {% endif %}
{% endmacro %}
