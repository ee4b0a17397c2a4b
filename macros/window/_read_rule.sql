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
        {% set last = dbt_cascade._floor(first, 'month', 1) - timedelta(days=1) %}
        {% set start = [first + timedelta(days=start.day - 1), last] | min %}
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
        {% set day = dbt_cascade._ceil(end, 'day') %}
        {% set first = dbt_cascade._floor(day, 'month', side.amount * length.months) %}
        {% set end = [first + timedelta(days=day.day - 1), dbt_cascade._floor(first, 'month', 1)] | min %}
    {% else %}
        {% set end = end + timedelta(hours=side.amount * length.hours) %}
    {% endif %}
    {{ return(dbt_cascade._ceil(end, side.to) if side.to else end) }}
{% endmacro %}
