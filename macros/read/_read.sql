{# Widen dbt's own filter on `relation`, so that the adapter, --empty and --defer work as usual. #}
{% macro _read(macro, relation, parent, expand, alias) %}
    {% set batch = dbt_cascade._batch() %}
    {% set window = batch and dbt_cascade._window(macro, batch, parent, expand) %}

    {% if window and window.is_widened %}
        {% set filter = relation.event_time_filter %}
        {% if filter is undefined %}
            {% do dbt_cascade._fail(macro, model,
                "the filter on '" ~ parent[0] ~ "' cannot be widened, because this dbt version, or the project's "
                ~ "own ref() or source(), gives no event_time_filter. Read the parent with .render(), "
                ~ "and filter it with dbt_cascade.window_start() and dbt_cascade.window_end().") %}
        {% elif not filter %}
            {% do dbt_cascade._fail(macro, model,
                "'" ~ parent[0] ~ "' has no event_time, so there is no filter to widen. "
                ~ "Set event_time on it, or read all of it with plain " ~ macro[1:] ~ "().") %}
        {% endif %}
        {% set filter = filter.replace(start=window.start, end=window.end) %}
        {% set relation = relation.replace(event_time_filter=filter) %}
    {% endif %}

    {% if not alias %}
        {{ return(relation) }}
    {% endif %}
    {# Some adapters give a filtered relation their own alias. A second alias would be a syntax error. #}
    {% set sql = relation | string %}
    {{ return(('(select * from ' ~ sql ~ ')' if sql.startswith('(') else sql) ~ ' ' ~ alias) }}
{% endmacro %}
