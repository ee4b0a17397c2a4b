{# The read rule. dbt_cascade/cascade/reach.py is its twin, and one table of cases tests both.
   An open end is none. #}

{# Months work on whole days and round outward: Mar 31 less a month is Feb 28. #}
{% macro _read_start(start, side) %}
    {% if side.amount == 'all' %}
        {{ return(none) }}
    {% endif %}
    {% set timedelta = modules.datetime.timedelta %}
    {% set length = dbt_cascade._units()[side.unit] %}
    {% if side.amount and length.months %}
        {% set first = dbt_cascade._floor(start, 'month', -side.amount * length.months) %}
        {% set days = (dbt_cascade._floor(first, 'month', 1) - first).days %}
        {% set start = first + timedelta(days=[start.day, days] | min - 1) %}
    {% else %}
        {% set start = start - timedelta(hours=side.amount * length.hours) %}
    {% endif %}
    {{ return(dbt_cascade._floor(start, side.to) if side.to else start) }}
{% endmacro %}


{# Jan 31 plus a month is Mar 1. #}
{% macro _read_end(end, side) %}
    {% if side.amount == 'all' %}
        {{ return(none) }}
    {% endif %}
    {% set timedelta = modules.datetime.timedelta %}
    {% set length = dbt_cascade._units()[side.unit] %}
    {% if side.amount and length.months %}
        {% set end = dbt_cascade._ceil(end, 'day') %}
        {% set first = dbt_cascade._floor(end, 'month', side.amount * length.months) %}
        {% set days = (dbt_cascade._floor(first, 'month', 1) - first).days %}
        {% set end = first + timedelta(days=[end.day - 1, days] | min) %}
    {% else %}
        {% set end = end + timedelta(hours=side.amount * length.hours) %}
    {% endif %}
    {{ return(dbt_cascade._ceil(end, side.to) if side.to else end) }}
{% endmacro %}
