{# The CTE `differences`, from the rows of `unmatched` that may differ by float noise alone.

   Nothing is rounded, as two close values can fall on either side of any rounding edge. Among rows
   with equal exact columns, values that are close to their neighbours form a run. Rows that share
   all their runs cancel out, unless the nth smallest values of the two sides have `drifted` apart. #}
{% macro _pair_floats(exact, floats) %}
    {% set keys = (['batch_start'] + exact | map(attribute='alias') | list) | join(', ') %}
    {% set runs = keys ~ ', run_' ~ floats | map(attribute='alias') | join(', run_') %}
    steps as (
        select *
        {%- for float in floats %},
            {% set previous = 'lag(' ~ float.alias ~ ') over (partition by ' ~ keys ~ ' order by ' ~ float.alias ~ ')' -%}
            case when {{ dbt_cascade._is_close(float, float.alias, previous) }} then 0 else 1 end as step_{{ float.alias }}
        {%- endfor %}
        from unmatched
    ),

    runs as (
        select *
        {%- for float in floats %},
            sum(step_{{ float.alias }}) over (partition by {{ keys }} order by {{ float.alias }}) as run_{{ float.alias }}
        {%- endfor %}
        from steps
    ),

    {{ dbt_cascade._pair_in_order(runs, floats) }},

    differences as (
        select
            batch_start,
            sum(surplus) as net_surplus,
            case when sum(surplus) = 0 then floor((sum(drifted) + 1) / 2.0) else 0 end as drifted_pairs
        from pairs
        group by {{ runs }}
    )
{% endmacro %}
