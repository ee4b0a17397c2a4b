{# Replace the rows of `table` in the [start, end] pairs of `windows` by those that `sql` gives.
   The new rows are staged first, so that SQL which fails leaves the table as it was. #}
{% macro _replace(node, table, sql, event_time, windows) %}
    {% set stored = load_relation(table) %}
    {% if not stored or not stored.is_table %}
        {% do dbt_cascade._fail('replace_rows', node, 'it has no table to repair. Build it with dbt first.') %}
    {% endif %}
    {% set rows = dbt_cascade._subquery(sql, 'full_rows') %}
    {% set staged = make_temp_relation(table, '__dbt_cascade').incorporate(type='table') %}
    {% set time = '(' ~ event_time ~ ')' %}

    {% set windows = windows | list %}
    {# Add the days that keys have moved from or to, until there are no more. Jinja has no `while`. #}
    {% for _ in range(1000) %}
        {% do dbt_cascade._stage_rows(staged, 'select * from ' ~ rows ~ ' where ' ~ dbt_cascade._in_windows(node, windows, time)) %}
        {% set days = dbt_cascade._days_of_moved_keys(node, table, staged, rows, time, windows) %}
        {% if not days %}
            {% break %}
        {% endif %}
        {% do dbt_cascade._report_moved(node, days) %}
        {% for day in days %}
            {% do windows.append([day, (modules.datetime.date.fromisoformat(day) + modules.datetime.timedelta(days=1)) | string]) %}
        {% endfor %}
        {% do dbt_cascade._drop_staged(staged) %}
    {% endfor %}

    {% set within = dbt_cascade._in_windows(node, windows, time) %}
    {% set columns = dbt_cascade._same_columns(node, table, sql) %}
    {% do dbt_cascade._require_history(node, table, staged, rows, time, within) %}
    {% do adapter.dispatch('_swap_rows', 'dbt_cascade')(node, table, staged, columns, within) %}
    {% do dbt_cascade._drop_staged(staged) %}
{% endmacro %}
