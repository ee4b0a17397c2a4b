{# The batches of a microbatch model, complete by `until`, that are empty although a parent has rows there.
   `compiled` holds the SQL of ephemeral models, which a run-operation cannot compile for itself. #}
{% macro _gaps_in(unique_id, until, compiled={}) %}
    {% set node = graph.nodes[unique_id] %}
    {% set table = dbt_cascade._stored(node) %}
    {% set parents = dbt_cascade._dated_parents(node, compiled, seen=[]) %}
    {% set answer = {'problem': none, 'is_missing': not table, 'batches': []} %}
    {% if not table or dbt_cascade._declaration('find_gaps', node).sparse %}
        {{ return(answer) }}
    {% elif not parents %}
        {{ return(dict(answer, problem='nothing that it reads has an event_time. '
            ~ 'Set one on a parent, or set `sparse: true` in meta.zhao')) }}
    {% endif %}

    {% set size = node.config.batch_size %}
    {# dbt reads begin as UTC, whatever offset it has. #}
    {% set start = dbt_cascade._floor(dbt_cascade._instant('find_gaps', node, 'begin', (node.config.begin | string)[:19]), size) %}
    {% set end = dbt_cascade._floor(dbt_cascade._instant('find_gaps', node, 'as_of', until), size) %}
    {% set windows = [[start.isoformat(), end.isoformat()]] %}
    {% set sql %}
        select batch_start
        from (
            select batch_start, 1 as is_filled
            from ({{ dbt_cascade._batches_with_rows(table, dbt_cascade._dated_by(node), size, start, end, dbt_cascade._partition_filter(node, windows)) }}) as own
            {% for parent in parents %}
                union all
                select batch_start, 0
                from ({{ dbt_cascade._batches_with_rows(parent.rows, dbt_cascade._dated_by(parent.node), size, start, end, dbt_cascade._partition_filter(parent.node, windows)) }}) as parent
            {% endfor %}
        ) as batches
        group by batch_start
        having max(is_filled) = 0
    {% endset %}
    {{ return(dict(answer, batches=dbt_cascade._batch_starts(sql))) }}
{% endmacro %}
