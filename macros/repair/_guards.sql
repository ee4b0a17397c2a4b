{# The table's columns as a list for SQL. Fail unless the model's SQL has the same columns. #}
{% macro _same_columns(node, table, sql) %}
    {% set stored = adapter.get_columns_in_relation(table) | map(attribute='name') | list %}
    {% set given = get_columns_in_query(sql ~ '\n') | map('lower') | list %}
    {% set lower = stored | map('lower') | list %}
    {% set differing = given | reject('in', lower) | list + lower | reject('in', given) | list %}
    {% if differing %}
        {% do dbt_cascade._fail('replace_rows', node, 'its table and its SQL differ in these columns: '
            ~ differing | join(', ') ~ '. Alter the table, or run apply with --repair ' ~ node.name ~ '=full_refresh.') %}
    {% endif %}
    {% set quoted = [] %}
    {% for name in stored %}
        {% do quoted.append(adapter.quote(name)) %}
    {% endfor %}
    {{ return(quoted | join(', ')) }}
{% endmacro %}


{# Fail if the table has days from before the first row that its SQL still gives. Their source rows
   may have expired, and replacing those days would delete the only copy. #}
{% macro _require_history(node, table, staged, rows, time, within) %}
    {% set old = dbt_cascade._days_of('(select * from ' ~ table ~ ' where ' ~ within ~ ') as replaced', time) %}
    {% set new = dbt_cascade._days_of(staged, time) if old else [] %}
    {% if old and (not new or old[0] < new[0]) %}
        {% set earlier = dbt_cascade._in_windows(node, [[none, old[0]]], time) %}
        {% if not run_query('select count(*) from ' ~ rows ~ ' where ' ~ earlier).rows[0][0] %}
            {% do dbt_cascade._drop_staged(staged) %}
            {% do dbt_cascade._fail('replace_rows', node, 'its SQL gives no rows up to ' ~ old[0]
                ~ ', so the source rows may have been deleted. Nothing was replaced. Repair later dates only, '
                ~ 'or delete that day from the table yourself.') %}
        {% endif %}
    {% endif %}
{% endmacro %}
