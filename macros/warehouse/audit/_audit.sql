{# Compare a microbatch model's table with its SQL. Each of `parts` is {sql, windows}: a query, and
   the [start, end] pairs in which the table should hold just the rows that it gives.
   `moving_key` is the unique_key, if a later batch can replace the row that a key has in an earlier batch. #}
{% macro _audit(unique_id, parts, ignored, tolerance, moving_key=[]) %}
    {% set node = graph.nodes[unique_id] %}
    {% set table = dbt_cascade._stored(node) %}
    {% if not table %}
        {{ return({'is_missing': true}) }}
    {% endif %}

    {% set columns = dbt_cascade._match_columns(table, parts[0].sql, ignored, tolerance) %}
    {% set query %}
        with {{ dbt_cascade._unmatched_rows(node, table, parts, columns.exact + columns.floats, moving_key) }},
        {% if columns.floats %}
            {{ dbt_cascade._pair_floats(columns.exact, columns.floats) }}
        {% else %}
            differences as (select batch_start, surplus as net_surplus, 0 as drifted_pairs from unmatched)
        {% endif %}
        select
            batch_start,
            sum(drifted_pairs + case when net_surplus < 0 then -net_surplus else 0 end) as missing_rows,
            sum(drifted_pairs + case when net_surplus > 0 then net_surplus else 0 end) as extra_rows
        from differences
        where net_surplus <> 0 or drifted_pairs > 0
        group by batch_start
    {% endset %}

    {% set batches = [] %}
    {% for row in run_query(query) %}
        {% do batches.append([row[0] | string, row[1] | int, row[2] | int]) %}
    {% endfor %}
    {{ return(dict(columns.names, is_missing=false, batches=batches)) }}
{% endmacro %}
