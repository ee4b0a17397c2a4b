{# The meta.zhao block of `node`, validated. dbt_cascade/project/declaration.py does the same in Python. #}
{% macro _declaration(macro, node) %}
    {% set block = (node.config.meta or {}).get('zhao') %}
    {% set block = {} if block is none else block %}
    {% if block is not mapping %}
        {% do dbt_cascade._refuse(macro, node, 'meta.zhao', block, 'a mapping, such as {lookback: 6}') %}
    {% endif %}

    {% set switches = ['cumulative', 'trimmed', 'sparse', 'audit'] %}
    {% set keys = [
        'lookback', 'lookback_unit', 'lookback_to', 'lookback_overrides',
        'lookahead', 'lookahead_unit', 'lookahead_to', 'lookahead_overrides', 'offsets', 'merge_batches',
        'repair',
    ] + switches %}
    {% for key, value in block.items() %}
        {% if key not in keys %}
            {% do dbt_cascade._fail(macro, node, "meta.zhao has no key '" ~ key ~ "'."
                ~ (dbt_cascade._suggestion(key, keys) or ' The keys are ' ~ keys | join(', ') ~ '.')) %}
        {% elif key in switches and value | trim | lower not in ('true', 'false') %}
            {% do dbt_cascade._refuse(macro, node, 'meta.zhao.' ~ key, value, 'true or false') %}
        {% elif key == 'merge_batches' and not dbt_cascade._whole(value) %}
            {% do dbt_cascade._refuse(macro, node, 'meta.zhao.' ~ key, value, 'a whole number from 1') %}
        {% endif %}
    {% endfor %}

    {% set back = dbt_cascade._side(macro, node, block, 'lookback') %}
    {% set ahead = dbt_cascade._side(macro, node, block, 'lookahead') %}
    {% set window_keys = ('lookback', 'lookback_to', 'lookahead', 'lookahead_to', 'offsets') %}
    {{ return({
        'lookback': back,
        'lookahead': ahead,
        'offsets': dbt_cascade._offsets(macro, node, block['offsets']) if 'offsets' in block else [],
        'trimmed': block.get('trimmed') | trim | lower == 'true',
        'sparse': block.get('sparse') | trim | lower == 'true',
        'has_window': block | select('in', window_keys) | list or back.overrides or ahead.overrides,
    }) }}
{% endmacro %}
