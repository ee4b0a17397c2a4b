{# The latest `column` of a source or a model that is before `until`, in UTC, or none if there is no such row. #}
{% macro _latest(unique_id, column, until) %}
    {% set node = graph.sources.get(unique_id) or graph.nodes[unique_id] %}
    {% set table = dbt_cascade._stored(node) %}
    {% if not table %}
        {{ return({'latest': none}) }}
    {% endif %}
    {% set column = '(' ~ column ~ ')' if column else dbt_cascade._dated_by(node) %}
    {% set sql %}
        select max({{ dbt_cascade.utc_timestamp(column) }}) as latest, count(*) as row_count
        from {{ table }}
        where {{ dbt_cascade._in_windows(node, [['1971-01-01', until]], column) }}{{ dbt_cascade._partition_filter(node) }}
    {% endset %}
    {% set latest, row_count = run_query(sql).rows[0] %}
    {{ return({'latest': latest | string if row_count else none}) }}
{% endmacro %}


{# For each hour or day of `column` from `since` on: its start, its row count and its latest time. #}
{% macro _loads(unique_id, column, size, since) %}
    {% set node = graph.sources[unique_id] %}
    {% set column = '(' ~ column ~ ')' if column else dbt_cascade._dated_by(node) %}
    {% set sql %}
        select batch_start, count(*) as row_count, max(loaded_at) as latest
        from (
            select
                {{ dbt_cascade._batch_start(column, size) }} as batch_start,
                {{ dbt_cascade.utc_timestamp(column) }} as loaded_at
            from {{ dbt_cascade._stored(node) }}
            where {{ dbt_cascade._in_windows(node, [[since, none]], column) }}
                and {{ dbt_cascade._has_real_date(column) }}{{ dbt_cascade._partition_filter(node) }}
        ) as loads
        group by batch_start
    {% endset %}
    {% set loads = [] %}
    {% for start, row_count, latest in run_query(sql).rows %}
        {% do loads.append([start | string, row_count | int, latest | string]) %}
    {% endfor %}
    {{ return({'loads': loads}) }}
{% endmacro %}
