{# These macros calculate and compare with plain numbers, because dbt 2 cannot divide durations or order datetimes. #}

{# The length of each unit, and how many of it make a century. #}
{% macro _units() %}
    {{ return({
        'hour':    {'hours': 1,   'months': 0,  'century': 878400},
        'day':     {'hours': 24,  'months': 0,  'century': 36600},
        'week':    {'hours': 168, 'months': 0,  'century': 5228},
        'month':   {'hours': 0,   'months': 1,  'century': 1200},
        'quarter': {'hours': 0,   'months': 3,  'century': 400},
        'year':    {'hours': 0,   'months': 12, 'century': 100},
    }) }}
{% endmacro %}


{% macro _utc(year, month, day) %}
    {{ return(modules.datetime.datetime(year, month, day, tzinfo=modules.pytz.utc)) }}
{% endmacro %}


{# The start of the `unit` that holds `instant`, or of the one `step` units later. #}
{% macro _floor(instant, unit, step=0) %}
    {% set length = dbt_cascade._units()[unit] %}
    {% if length.months %}
        {% set months = ((instant.year * 12 + instant.month - 1) // length.months + step) * length.months %}
        {{ return(dbt_cascade._utc(months // 12, months % 12 + 1, 1)) }}
    {% endif %}
    {% set monday = dbt_cascade._utc(2001, 1, 1) %}
    {% set hours = (((instant - monday).days * 24 + instant.hour) // length.hours + step) * length.hours %}
    {{ return(monday + modules.datetime.timedelta(hours=hours)) }}
{% endmacro %}


{% macro _ceil(instant, unit) %}
    {{ return(dbt_cascade._floor(instant - modules.datetime.timedelta(microseconds=1), unit, 1)) }}
{% endmacro %}


{% macro _is_before(one, other) %}
    {{ return(one.strftime('%Y%m%d%H') | int < other.strftime('%Y%m%d%H') | int) }}
{% endmacro %}
