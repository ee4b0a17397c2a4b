{# A lookback or lookahead as (hours, months), so that 1 week equals 7 days, and 1 year 12 months. #}
{% macro _length(side) %}
    {% set unit = dbt_cascade._units()[side.unit] %}
    {{ return('all' if side.amount == 'all' else (side.amount * unit.hours, side.amount * unit.months)) }}
{% endmacro %}


{# "6 days", "1 month" or "all". #}
{% macro _in_words(side) %}
    {% if side.amount == 'all' %}
        {{ return('all') }}
    {% endif %}
    {{ return(side.amount ~ ' ' ~ side.unit ~ ('' if side.amount in (1, -1) else 's')) }}
{% endmacro %}
