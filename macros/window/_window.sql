{# What `batch` reads of the parent that overrides call by one of the names in `parent`. #}
{% macro _window(macro, batch, parent, expand) %}
    {% set memo = dbt_cascade._memo() %}
    {% set declaration = memo.get('declaration') or dbt_cascade._declaration(macro, model) %}
    {% do memo.update(declaration=declaration) %}

    {% set reach = dbt_cascade._reach(declaration, parent) %}
    {% if expand %}
        {% set reach = dbt_cascade._expanded(macro, reach, expand, declaration.is_written) %}
    {% endif %}

    {# Judged by the declaration, not by the dates, so that a guard fails every batch or none. #}
    {% set back, ahead = reach.lookback, reach.lookahead %}
    {% set is_widened = back.amount or back.to or ahead.amount or ahead.to %}
    {% if is_widened and not declaration.trimmed and 'is_trimmed' not in memo %}
        {% do dbt_cascade._require_trim(macro, parent[0]) %}
        {% do memo.update(is_trimmed=true) %}
    {% endif %}

    {{ return({
        'start': dbt_cascade._read_start(batch.start, back),
        'end': dbt_cascade._read_end(batch.end, ahead),
        'is_widened': is_widened,
    }) }}
{% endmacro %}
