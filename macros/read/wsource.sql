{# source(), read over the window that the model declares in meta.zhao. #}
{% macro wsource(source_name, table_name) %}
    {% set alias = kwargs.pop('alias', none) %}
    {% set expand = dbt_cascade._take_expand(kwargs) %}
    {% if kwargs %}
        {% do dbt_cascade._refuse_arguments('wsource', kwargs | list) %}
    {% endif %}
    {% set relation = source(source_name, table_name) %}
    {% set parent = [source_name ~ '.' ~ table_name, table_name] %}
    {{ return(dbt_cascade._read('wsource', relation, parent, expand, alias)) }}
{% endmacro %}
