{# The CTE `unmatched`: each distinct row that the two sides hold a different number of times, and
   the table's `surplus` of it. Grouping makes NULLs equal, and reads each side once. #}
{% macro _unmatched_rows(node, table, parts, columns) %}
    {% set event_time = dbt_cascade._dated_by(node) %}
    {% set batch_start = dbt.date_trunc(node.config.batch_size, dbt_cascade.utc_timestamp(event_time)) %}
    {% set keys = (['batch_start'] + columns | map(attribute='alias') | list) | join(', ') %}
    {% set selects = [('stored', table, 1, parts | map(attribute='windows') | sum(start=[]))] %}
    {% for part in parts %}
        {% do selects.append(('expected', dbt_cascade._subquery(part.sql, 'expected'), -1, part.windows)) %}
    {% endfor %}
    unmatched as (
        select {{ keys }}, sum(weight) as surplus
        from (
            {% for side, rows, weight, windows in selects %}
                select
                    cast({{ batch_start }} as {{ dbt.type_timestamp() }}) as batch_start,
                    {% for column in columns -%}
                        cast({{ column[side] }} as {{ column.type }}) as {{ column.alias }},
                    {% endfor -%}
                    {{ weight }} as weight
                from {{ rows }}
                where {{ dbt_cascade._in_windows(node, event_time, windows) }}
                {{ 'union all' if not loop.last }}
            {% endfor %}
            {# Postgres takes large tables for few groups, and would hash every row to disk before it sorts. #}
            {{ 'order by ' ~ keys if target.type == 'postgres' }}
        ) as both_sides
        group by {{ keys }}
        having sum(weight) <> 0
    )
{% endmacro %}


{% macro _in_windows(node, event_time, windows) %}
    {% set conditions = [] %}
    {% for start, end in windows %}
        {% set span = dbt_cascade._instant('audit', node, 'start', start), dbt_cascade._instant('audit', node, 'end', end) %}
        {% do conditions.append('(' ~ dbt_cascade._time_filter(event_time, *span) ~ ')') %}
    {% endfor %}
    {{ return(conditions | join(' or ')) }}
{% endmacro %}
