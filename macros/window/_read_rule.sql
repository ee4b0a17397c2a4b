{# The range that a batch reads. dbt_cascade/cascade/reach.py has the same rule in Python, and one
   table of cases tests both. An open end is none. #}

{# The one range that holds `batch` and all that it reads under `reach`. #}
{% macro _read_range(batch, reach) %}
    {% set span = dict(batch) %}
    {% for offset in reach.offsets %}
        {% set start = dbt_cascade._read_start(batch.start, {'amount': -offset.amount, 'unit': offset.unit}) %}
        {% set end = dbt_cascade._read_end(batch.end, offset) %}
        {% do span.update(start=start) if dbt_cascade._is_before(start, span.start) %}
        {% do span.update(end=end) if dbt_cascade._is_before(span.end, end) %}
    {% endfor %}
    {{ return({
        'start': dbt_cascade._read_start(span.start, reach.lookback),
        'end': dbt_cascade._read_end(span.end, reach.lookahead),
    }) }}
{% endmacro %}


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
