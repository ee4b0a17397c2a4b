{# One line for `node` and one for each of its parents. With a date, each has its range. #}
{% macro _description(node, date) %}
    {% set declaration = dbt_cascade._declaration('describe', node) %}
    {% set size, kind = node.config.batch_size, node.config.materialized %}
    {% set is_batched = kind == 'incremental' and node.config.incremental_strategy == 'microbatch' %}
    {% set lines = [dbt_cascade._label(node) ~ ': ' ~ (size ~ ' batches' if is_batched else kind)] %}

    {% set batch = {} %}
    {% if date is not none and not is_batched %}
        {% do dbt_cascade._fail('describe', node,
            'only a microbatch model has a batch on ' ~ date ~ '. Leave out the date.') %}
    {% elif date is not none %}
        {% set instant = dbt_cascade._instant('describe', node, 'date', date) %}
        {% do batch.update(start=dbt_cascade._floor(instant, size), end=dbt_cascade._floor(instant, size, 1)) %}
        {% do lines.append('  writes ' ~ dbt_cascade._range_in_words(node, batch.start, batch.end)) %}
    {% endif %}

    {% for id in node.depends_on.nodes | sort if id in graph.nodes or id in graph.sources %}
        {% set parent = graph.nodes.get(id) or graph.sources[id] %}
        {% do lines.append('  reads ' ~ dbt_cascade._read_in_words(declaration, parent, batch)) %}
    {% endfor %}
    {{ return(lines | join('\n')) }}
{% endmacro %}


{# "orders (lookback 6 days)", and the range if there is a batch. #}
{% macro _read_in_words(declaration, parent, batch) %}
    {% set label = dbt_cascade._label(parent) %}
    {% if not parent.config.event_time %}
        {{ return(label ~ ' (no event_time, so all rows)') }}
    {% endif %}
    {% set names = [label, parent.name] if parent.resource_type == 'source' else [parent.name] %}
    {% set reach = dbt_cascade._reach(declaration, names) %}
    {% set words = label ~ ' (' ~ dbt_cascade._reach_in_words(reach) ~ ')' %}
    {% if not batch %}
        {{ return(words) }}
    {% endif %}
    {% set read = dbt_cascade._read_range(batch, reach) %}
    {{ return(words ~ ': ' ~ dbt_cascade._range_in_words(parent, read.start, read.end)) }}
{% endmacro %}
