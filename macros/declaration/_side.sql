{# The `lookback` or `lookahead` keys of a block, as {amount, unit, to, overrides}. #}
{% macro _side(macro, node, block, key) %}
    {% set path = 'meta.zhao.' ~ key %}
    {% set side = {'amount': 0, 'unit': 'day', 'to': none, 'overrides': {}} %}
    {% if key ~ '_unit' in block %}
        {% do side.update(unit=dbt_cascade._unit(macro, node, path ~ '_unit', block[key ~ '_unit'])) %}
    {% endif %}
    {% if key ~ '_to' in block %}
        {% do side.update(to=dbt_cascade._unit(macro, node, path ~ '_to', block[key ~ '_to'], but='hour')) %}
    {% endif %}
    {% if key in block %}
        {% do side.update(amount=dbt_cascade._amount(macro, node, path, block[key], side.unit)) %}
    {% endif %}

    {% set overrides = block.get(key ~ '_overrides', {}) %}
    {% if overrides is not mapping %}
        {% do dbt_cascade._refuse(macro, node, path ~ '_overrides', overrides,
            'a mapping of parent names to amounts, such as {orders: 3}') %}
    {% endif %}
    {% for name in overrides %}
        {% set amount = dbt_cascade._amount(macro, node, path ~ '_overrides.' ~ name, overrides[name], side.unit) %}
        {% do dbt_cascade._require_known(macro, node, path ~ '_overrides', name | string) %}
        {% do side.overrides.update({name | string: amount}) %}
    {% endfor %}
    {{ return(side) }}
{% endmacro %}
