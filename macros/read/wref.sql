{# ref(), read over the window that the model declares in meta.zhao. #}
{% macro wref() %}
    {% set alias = kwargs.pop('alias', none) %}
    {% set expand = dbt_cascade._take_expand(kwargs) %}
    {% set relation = ref(*varargs, **kwargs) %}
    {{ return(dbt_cascade._read('wref', relation, [varargs[-1]], expand, alias)) }}
{% endmacro %}
