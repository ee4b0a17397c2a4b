{# What `batch` reads of the parent that overrides call by one of the names in `parent`. #}
{% macro _window(macro, batch, parent, expand) %}
    {% set declaration = dbt_cascade._declaration(macro, model) %}
    {% set reach = dbt_cascade._reach(declaration, parent) %}
    {% if expand %}
        {% set reach = dbt_cascade._expanded(macro, reach, expand, declaration.is_written) %}
    {% endif %}

    {# Judged by the declaration, not by the dates, so that a guard fails every batch or none. #}
    {% set back, ahead = reach.lookback, reach.lookahead %}
    {% set is_widened = back.amount or back.to or ahead.amount or ahead.to %}
    {% if is_widened and not declaration.trimmed %}
        {% do dbt_cascade._require_trim(macro, parent[0]) %}
    {% endif %}

    {{ return({
        'start': dbt_cascade._read_start(batch.start, back),
        'end': dbt_cascade._read_end(batch.end, ahead),
        'is_widened': is_widened,
    }) }}
{% endmacro %}
