{# Compare a microbatch model's table with its SQL. Each of `parts` is {sql, windows}: a query, and
   the [start, end] pairs in which the table should hold just the rows that it gives. #}
{% macro _audit(unique_id, parts, ignored, tolerance) %}
    {% set node = graph.nodes[unique_id] %}
    {% set table = dbt_cascade._stored(node) %}
    {% if not table %}
        {{ return({'is_missing': true}) }}
    {% endif %}

    {% set columns = dbt_cascade._match_columns(table, parts[0].sql, ignored, tolerance) %}
    {% set query %}
        with {{ dbt_cascade._unmatched_rows(node, table, parts, columns.exact + columns.floats) }},
        {% if columns.floats %}
            {{ dbt_cascade._pair_floats(columns.exact, columns.floats) }}
        {% else %}
            differences as (select batch_start, surplus, 0 as drifted from unmatched)
        {% endif %}
        select
            batch_start,
            sum(drifted + case when surplus < 0 then -surplus else 0 end) as missing_rows,
            sum(drifted + case when surplus > 0 then surplus else 0 end) as extra_rows
        from differences
        where surplus <> 0 or drifted > 0
        group by batch_start
    {% endset %}

    {% set batches = [] %}
    {% for row in run_query(query) %}
        {% do batches.append([row[0] | string, row[1] | int, row[2] | int]) %}
    {% endfor %}
    {{ return(dict(columns.names, is_missing=false, batches=batches)) }}
{% endmacro %}
