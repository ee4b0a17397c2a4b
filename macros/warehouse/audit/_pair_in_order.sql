{# The CTE `pairs`: each row of `runs`, and how many of its copies have `drifted` from their partner.
   One row may represent several copies, so its partner is the other side's first row at or after its place. #}
{% macro _pair_in_order(keys, floats) %}
    places as (
        select *
        {%- for float in floats %},
            sum(abs(surplus)) over (partition by {{ keys }}, sign(surplus) order by {{ float.alias }}) as place_{{ float.alias }}
        {%- endfor %}
        from runs
    ),

    pairs as (
        select *, case
            {%- for float in floats %}
                {% set onward = ' then ' ~ float.alias ~ ' end) over (partition by ' ~ keys ~ ' order by place_' ~ float.alias ~ ' desc)' -%}
                {% set stored, expected = 'min(case when surplus > 0' ~ onward, 'min(case when surplus < 0' ~ onward -%}
                when {{ stored }} <> {{ expected }} and not {{ dbt_cascade._is_close(float, stored, expected) }} then abs(surplus)
            {%- endfor %}
            else 0
        end as drifted
        from places
    )
{% endmacro %}


{# Relative to the larger value, and absolute below 1. Dividing keeps infinity and NaN far from all else. #}
{% macro _is_close(float, a, b) -%}
    ((abs({{ a }} - {{ b }}) - {{ float.slack }}) / greatest(abs({{ a }}), abs({{ b }}), 1) <= {{ float.tolerance }})
{%- endmacro %}
