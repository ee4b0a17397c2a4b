{# ref(), read over the window that the model declares in meta.zhao. #}
{% macro wref() %}
    {% set alias = kwargs.pop('alias', none) %}
    {% set expand = dbt_cascade._take_expand(kwargs) %}

    {# dbt's own ref() ignores what it does not know, so wref('a', lookback=6) would widen nothing. #}
    {% set unknown = kwargs | reject('in', ('version', 'v')) | list %}
    {% if unknown and dbt_cascade._batch() and ref is sameas builtins.ref %}
        {% do dbt_cascade._fail('wref', model,
            "there is no argument '" ~ unknown[0] ~ "'. Declare the window in meta.zhao.") %}
    {% endif %}

    {% set relation = ref(*varargs, **kwargs) %}
    {{ return(dbt_cascade._read('wref', relation, [varargs[-1]], expand, alias)) }}
{% endmacro %}
