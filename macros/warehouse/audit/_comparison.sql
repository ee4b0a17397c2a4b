{# How to compare one column. `template` is SQL that prepares the column on either side, with {} for
   its name. A float also gets a relative `tolerance`, and a `slack` of half the last digit if the
   table rounds it to a fixed scale. #}
{% macro _comparison(table, stored, expected, tolerance) %}
    {% set type = stored.data_type | lower %}
    {% set scale = modules.re.match('(?:nullable\\()?(?:numeric|decimal|number)\\(\\d+, ?(\\d+)\\)+$', type) %}
    {% set digits = scale.group(1) | int if scale else 0 if stored.is_integer() else none %}
    {% set is_float = stored.is_float() or (expected and expected.is_float() and (scale or stored.is_number())) %}
    {# dbt-bigquery reports an array of floats as a float. #}
    {% if not is_float or type.startswith('array') %}
        {{ return({'template': dbt_cascade._groupable(table, stored)}) }}
    {% endif %}

    {% set floats = dbt_cascade._float_types() %}
    {% set is_single = stored.dtype | lower in floats.singles %}
    {{ return({
        'template': 'cast({} as ' ~ (floats.single if is_single else floats.double) ~ ')',
        'tolerance': [tolerance, 0.000001] | max if is_single and tolerance else tolerance,
        'slack': 0 if digits is none else 0.5 / 10 ** digits,
    }) }}
{% endmacro %}


{# dbt.type_float() has 32 bits on some engines, and on others even `real` has 64. #}
{% macro _float_types() %}
    {% set float_is_single = {'double': 'double', 'single': 'float', 'singles': ['float', 'float4', 'real']} %}
    {{ return({
        'athena': {'double': 'double', 'single': 'real', 'singles': ['float', 'real']},
        'clickhouse': {'double': 'Nullable(Float64)', 'single': 'Nullable(Float32)', 'singles': ['float32']},
        'databricks': float_is_single,
        'duckdb': float_is_single,
        'spark': float_is_single,
    }.get(target.type) or {'double': dbt.type_float(), 'single': 'real', 'singles': ['float4', 'real']}) }}
{% endmacro %}
