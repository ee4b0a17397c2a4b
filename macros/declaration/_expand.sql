{# Remove zhao's expand_* arguments from `arguments`, and return those that are set. #}
{% macro _take_expand(arguments) %}
    {% set expand = {} %}
    {% for name in ('expand_back', 'expand_back_unit', 'expand_forward', 'expand_forward_unit') %}
        {% set value = arguments.pop(name, none) %}
        {% if value is not none %}
            {% do expand.update({name: value}) %}
        {% endif %}
    {% endfor %}
    {{ return(expand) }}
{% endmacro %}


{# `reach` with the expand_* arguments applied. If meta.zhao declares a window, they must agree with it. #}
{% macro _expanded(macro, reach, expand, is_declared) %}
    {% set sides = dict(reach) %}
    {% for key, name in (('lookback', 'expand_back'), ('lookahead', 'expand_forward')) %}
        {% if name in expand %}
            {% set unit = dbt_cascade._unit(macro, model, name ~ '_unit', expand.get(name ~ '_unit', 'day')) %}
            {% set amount = dbt_cascade._amount(macro, model, name, expand[name], unit) %}
            {% set side = {'amount': amount, 'unit': unit, 'to': none} %}
            {% if not is_declared %}
                {% do dbt_cascade._warn_undeclared(macro, name, key, side) %}
                {% do sides.update({key: side}) %}
            {% elif dbt_cascade._length(side) != dbt_cascade._length(reach[key]) %}
                {% do dbt_cascade._fail(macro, model,
                    name ~ ' is ' ~ dbt_cascade._in_words(side) ~ ', but meta.zhao gives this parent a ' ~ key
                    ~ ' of ' ~ dbt_cascade._in_words(reach[key]) ~ '. Remove ' ~ name ~ ': meta.zhao is enough.') %}
            {% endif %}
        {% elif name ~ '_unit' in expand %}
            {% do dbt_cascade._fail(macro, model,
                name ~ '_unit is ' ~ expand[name ~ '_unit'] | pprint ~ ', but there is no ' ~ name
                ~ '. Give the amount too, or remove the unit.') %}
        {% endif %}
    {% endfor %}
    {{ return(sides) }}
{% endmacro %}
