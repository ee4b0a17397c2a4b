{# The range that `batch` reads from one parent. `parent` lists the names that an override may use for it. #}
{% macro _window(macro, batch, parent, expand) %}
    {% set memo = dbt_cascade._memo() %}
    {% set declaration = memo.get('declaration') or dbt_cascade._declaration(macro, model) %}
    {% do memo.update(declaration=declaration) %}

    {% set reach = dbt_cascade._reach(declaration, parent) %}
    {% if expand %}
        {% set reach = dbt_cascade._expanded(macro, reach, expand, declaration.has_window) %}
    {% endif %}

    {# This goes by the declaration and not by the dates, so that a guard fails every batch or none. #}
    {% set steps = reach.offsets | map(attribute='amount') | list %}
    {% set looks_back = reach.lookback.amount or reach.lookback.to or steps | select('lt', 0) | list %}
    {% set looks_ahead = reach.lookahead.amount or reach.lookahead.to or steps | select('gt', 0) | list %}
    {% set ends = (['start'] if looks_back else []) + (['end'] if looks_ahead else []) %}
    {% if ends and not declaration.trimmed and 'trimmed at ' ~ ends not in memo %}
        {% do dbt_cascade._require_trim(macro, parent[0], ends) %}
        {% do memo.update({'trimmed at ' ~ ends: true}) %}
    {% endif %}

    {{ return(dict(dbt_cascade._read_range(batch, reach), is_widened=ends | length > 0)) }}
{% endmacro %}
