{# The `offsets` of a block, each as {amount, unit}. An amount below 0 is before the batch. #}
{% macro _offsets(macro, node, values) %}
    {% if values is string or values is mapping or values is not sequence or not values %}
        {% do dbt_cascade._refuse(macro, node, 'meta.zhao.offsets', values, 'a list, such as [0, -7 days, -1 year]') %}
    {% endif %}

    {% set units = dbt_cascade._units() %}
    {% set pattern = '(?:(-)|\\+)?([0-9]+)(?:\\.0+)?\\s*(?:(' ~ units | join('|') ~ ')s?)?$' %}
    {% set offsets = [] %}
    {% for value in values %}
        {% set key = 'meta.zhao.offsets.' ~ loop.index0 %}
        {% set match = modules.re.match(pattern, value | trim | lower) %}
        {% if not match %}
            {% do dbt_cascade._refuse(macro, node, key, value, 'a whole number and a unit, such as -7 days') %}
        {% endif %}
        {% set amount, unit = match.group(2) | int * (-1 if match.group(1) else 1), match.group(3) or 'day' %}
        {% if amount | abs > units[unit].century %}
            {% do dbt_cascade._fail(macro, node, key ~ ' is ' ~ amount ~ ' ' ~ unit ~ 's, which is over 100 years.') %}
        {% endif %}
        {% do offsets.append({'amount': amount, 'unit': unit}) %}
    {% endfor %}
    {{ return(offsets) }}
{% endmacro %}
