{# Match the columns of `table` with those of `sql` by name, in any order or case.
   `exact` and `floats` say how to compare each pair, and `names` which columns are left out. #}
{% macro _match_columns(table, sql, ignored, tolerance) %}
    {% set stored = adapter.get_columns_in_relation(table) %}
    {% set stored_names = stored | map(attribute='name') | list %}
    {% set unclaimed = get_columns_in_query(sql ~ '\n') | list %}
    {% set typed = adapter.get_column_schema_from_query(get_empty_subquery_sql(sql ~ '\n')) %}
    {% set names = {'ignored': [], 'only_in_table': [], 'only_in_sql': []} %}
    {% set columns = {'exact': [], 'floats': [], 'names': names} %}

    {% for column in stored %}
        {% set spellings = [column.name] if column.name in unclaimed else [] %}
        {% for name in unclaimed if name | lower == column.name | lower and name not in stored_names %}
            {% do spellings.append(name) %}
        {% endfor %}
        {% set name = unclaimed.pop(unclaimed.index(spellings[0])) if spellings else none %}
        {% if column.name | lower in ignored %}
            {% do names.ignored.append(column.name) %}
        {% elif name is none %}
            {% do names.only_in_table.append(column.name) %}
        {% else %}
            {% set how = dbt_cascade._comparison(table, column, typed | selectattr('name', 'eq', name) | first, tolerance) %}
            {% do how.update(alias='c' ~ loop.index, stored=adapter.quote(column.name), expected=adapter.quote(name)) %}
            {% do columns['floats' if 'tolerance' in how else 'exact'].append(how) %}
        {% endif %}
    {% endfor %}

    {% for name in unclaimed %}
        {% do names['ignored' if name | lower in ignored else 'only_in_sql'].append(name) %}
    {% endfor %}
    {{ return(columns) }}
{% endmacro %}
