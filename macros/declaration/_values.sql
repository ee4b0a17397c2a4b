{# 6, 6.0, "6" and " 6.0 " are all 6. Anything that is not a whole number from 0 is none. #}
{% macro _whole(value) %}
    {% set match = modules.re.match('([0-9]+)(\\.0+)?$', value | trim) %}
    {{ return(match.group(1) | int if match else none) }}
{% endmacro %}


{% macro _amount(macro, node, key, value, unit) %}
    {% if value | trim | lower == 'all' %}
        {{ return('all') }}
    {% endif %}
    {% set amount = dbt_cascade._whole(value) %}
    {% if amount is none %}
        {% do dbt_cascade._refuse(macro, node, key, value, 'a whole number from 0, or all') %}
    {% elif amount > dbt_cascade._units()[unit].century %}
        {% do dbt_cascade._fail(macro, node, key ~ ' is ' ~ amount ~ ' ' ~ unit
            ~ 's, which is over 100 years. Write `all` to read everything.') %}
    {% endif %}
    {{ return(amount) }}
{% endmacro %}


{% macro _unit(macro, node, key, value, but=none) %}
    {% set units = dbt_cascade._units() | reject('eq', but) | list %}
    {% set unit = modules.re.sub('s$', '', value | trim | lower) %}
    {% if unit not in units %}
        {% do dbt_cascade._refuse(macro, node, key, value, units[:-1] | join(', ') ~ ' or ' ~ units[-1]) %}
    {% endif %}
    {{ return(unit) }}
{% endmacro %}
