{# The `type` in which to compare a stored column with the SQL's. Floats get a relative `tolerance`
   too, and a `slack` of half the last digit where the table rounds them to a fixed scale. #}
{% macro _comparison(table, stored, expected, tolerance) %}
    {% set type = stored.data_type | lower %}
    {% set scale = modules.re.match('(?:numeric|decimal|number)\\(\\d+, ?(\\d+)\\)$', type) %}
    {% set digits = scale.group(1) | int if scale else 0 if stored.is_integer() else none %}
    {% set is_float = stored.is_float() or (expected and expected.is_float() and (scale or stored.is_number())) %}
    {% if not is_float %}
        {{ return({'type': dbt_cascade._grouping_type(table, stored)}) }}
    {% endif %}

    {% set double = {'postgres': 'double precision', 'duckdb': 'double'}.get(target.type, dbt.type_float()) %}
    {% set is_single = type in ('real', 'float4') or (target.type, type) == ('duckdb', 'float') %}
    {{ return({
        'type': type if is_single else double,
        'tolerance': [tolerance, 0.000001] | max if is_single and tolerance else tolerance,
        'slack': 0 if digits is none else 0.5 / 10 ** digits,
    }) }}
{% endmacro %}
