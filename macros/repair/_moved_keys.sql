{# The days outside `windows` that a key's row has moved from or to. Unless they are replaced too,
   the table would hold that row twice, or not at all. #}
{% macro _days_of_moved_keys(node, table, staged, rows, time, windows) %}
    {% set key = node.config.get('unique_key') or [] %}
    {% set key = [key] if key is string else key %}
    {% if not key %}
        {{ return([]) }}
    {% endif %}
    {% set within = dbt_cascade._in_windows(node, windows, time) %}
    {% set keyed = namespace(columns='', names='', same=[]) %}
    {% for part in key %}
        {% set keyed.columns = keyed.columns ~ part ~ ' as key_' ~ loop.index ~ ', ' %}
        {% set keyed.names = keyed.names ~ (', ' if not loop.first else '') ~ 'key_' ~ loop.index %}
        {% do keyed.same.append('outside.key_' ~ loop.index ~ ' = moved.key_' ~ loop.index) %}
    {% endfor %}

    {# In most repairs no key enters or leaves the windows, and then no other days are read. #}
    {% set changed_keys %}
        select {{ keyed.names }}, max(is_new) as is_new
        from (
            select {{ keyed.columns }} 1 as is_new from {{ staged }}
            union all
            select {{ keyed.columns }} 0 as is_new from {{ table }} where {{ within }}
        ) as both_sides
        group by {{ keyed.names }}
        having min(both_sides.is_new) = max(both_sides.is_new)
    {% endset %}
    {% set days = [] %}
    {% for row in run_query('select distinct is_new from (' ~ changed_keys ~ ') as changed').rows %}
        {% set found %}(
            select outside.row_time
            from (select {{ keyed.columns }} {{ time }} as row_time from {{ table if row[0] else rows }} where not {{ within }}) as outside
            join ({{ changed_keys }}) as moved on {{ keyed.same | join(' and ') }}
            where moved.is_new = {{ row[0] | int }}
        ) as found{% endset %}
        {% do days.extend(dbt_cascade._days_of(found, 'row_time')) %}
    {% endfor %}
    {{ return(days | unique | sort) }}
{% endmacro %}


{# `apply` reads this line, and rebuilds those days downstream. #}
{% macro _report_moved(node, days) %}
    {% do log('dbt_cascade also replaces ' ~ tojson({'unique_id': node.unique_id, 'days': days})) %}
    {% do log(node.name ~ ': some rows have moved from or to other days, so these days change too: ' ~ days | join(','), info=true) %}
{% endmacro %}
