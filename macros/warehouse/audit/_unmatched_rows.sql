{# The CTE `unmatched`: each distinct row that the two sides hold a different number of times, and
   the table's `surplus` of it. Grouping makes NULLs equal, and reads each side once. #}
{% macro _unmatched_rows(node, table, parts, columns, moving_key) %}
    {% set names = (['batch_start'] + columns | map(attribute='alias') | list) | join(', ') %}
    {% set windows = parts | map(attribute='windows') | sum(start=[]) %}
    {% set compared = dbt_cascade._in_windows(node, windows) %}
    {% set selects = [('stored', table, 1, compared ~ dbt_cascade._partition_filter(node, windows))] %}
    {% for part in parts %}
        {% do selects.append(('expected', dbt_cascade._subquery(part.sql, 'expected'), -1, dbt_cascade._in_windows(node, part.windows))) %}
    {% endfor %}
    {% if moving_key %}
        {% set onward = dbt_cascade._in_windows(node, [[windows | map('first') | min, none]]) %}
        {% do selects.append(('stored', table, 0, onward ~ ' and not ' ~ compared)) %}
    {% endif %}

    {% set both_sides %}
        {% for side, rows, weight, condition in selects %}
            select
                {{ dbt_cascade._batch_start(dbt_cascade._dated_by(node), node.config.batch_size) }} as batch_start,
                {% for column in columns -%}
                    {{ column.template | replace('{}', column[side]) }} as {{ column.alias }},
                {% endfor -%}
                {% for key in moving_key -%}
                    {{ key }} as key_{{ loop.index }},
                {% endfor -%}
                {{ weight }} as weight
            from {{ rows }}
            where {{ condition }}
            {{ 'union all' if not loop.last }}
        {% endfor %}
    {% endset %}
    unmatched as (
        select {{ names }}, sum(weight) as surplus
        from (
            {{ dbt_cascade._last_versions(both_sides, names, moving_key) if moving_key else both_sides }}
            {{ dbt_cascade._sorted_for_grouping(names) }}
        ) as both_sides
        group by {{ names }}
        having sum(weight) <> 0
    )
{% endmacro %}


{# Postgres underestimates the number of groups. Without the sort it would hash every row to disk. #}
{% macro _sorted_for_grouping(columns) -%}
    {{ 'order by ' ~ columns if target.type == 'postgres' }}
{%- endmacro %}
