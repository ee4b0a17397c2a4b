{# One line for `node` and one for each of its parents. With a date, each has its range. #}
{% macro _description(node, date) %}
    {% set declaration = dbt_cascade._declaration('describe', node) %}
    {% set is_batched = node.config.materialized == 'incremental' and node.config.incremental_strategy == 'microbatch' %}
    {% set size = node.config.batch_size %}
    {% set lines = [dbt_cascade._label(node) ~ ': ' ~ (size ~ ' batches' if is_batched else node.config.materialized)] %}

    {% set batch = {} %}
    {% if date is not none %}
        {% if not is_batched %}
            {% do dbt_cascade._fail('describe', node, 'only a microbatch model has a batch on ' ~ date ~ '. Leave out the date.') %}
        {% endif %}
        {% set instant = dbt_cascade._instant('describe', node, 'date', date) %}
        {% do batch.update(start=dbt_cascade._floor(instant, size), end=dbt_cascade._floor(instant, size, 1)) %}
        {% do lines.append('  writes ' ~ dbt_cascade._range_in_words(node, batch.start, batch.end)) %}
    {% endif %}

    {% for id in node.depends_on.nodes | sort if id in graph.nodes or id in graph.sources %}
        {% set parent = graph.nodes.get(id) or graph.sources[id] %}
        {% set label = dbt_cascade._label(parent) %}
        {% set reach = dbt_cascade._reach(declaration, [label, parent.name] if id in graph.sources else [parent.name]) %}
        {% set window = dbt_cascade._reach_in_words(reach) if parent.config.event_time else 'no event_time, so all rows' %}
        {% set range = batch and parent.config.event_time and dbt_cascade._range_in_words(
            parent, dbt_cascade._read_start(batch.start, reach.lookback), dbt_cascade._read_end(batch.end, reach.lookahead)) %}
        {% do lines.append('  reads ' ~ label ~ ' (' ~ window ~ ')' ~ (': ' ~ range if range else '')) %}
    {% endfor %}
    {{ return(lines | join('\n')) }}
{% endmacro %}
