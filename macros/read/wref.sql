{# ref(), read over the window that the model declares in meta.zhao. #}
{% macro wref() %}
    {% set alias = kwargs.pop('alias', none) %}
    {% set expand = dbt_cascade._take_expand(kwargs) %}
    {# A project's own ref() may take more arguments. dbt's ref() would silently ignore them. #}
    {% if kwargs and ref is sameas builtins.ref %}
        {% do dbt_cascade._refuse_arguments('wref', kwargs | reject('in', ('version', 'v')) | list) %}
    {% endif %}
    {% set relation = ref(*varargs, **kwargs) %}
    {{ return(dbt_cascade._read('wref', relation, [varargs[-1]], expand, alias)) }}
{% endmacro %}
