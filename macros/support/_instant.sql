{# A date or an ISO timestamp that a user typed, in UTC. As an end, a date includes its whole day. #}
{% macro _instant(macro, node, key, value, is_end=false) %}
    {% set timedelta = modules.datetime.timedelta %}
    {% set date = '(\\d{4})-(0[1-9]|1[0-2])-(\\d\\d)' %}
    {% set time = '[T ]([01]\\d|2[0-3]):([0-5]\\d)(?::([0-5]\\d)(?:\\.\\d+)?)?' %}
    {% set zone = '(?:Z|([+-])(\\d\\d):(\\d\\d))?' %}
    {% set match = modules.re.match(date ~ '(?:' ~ time ~ zone ~ ')?$', value | trim) %}

    {% if match %}
        {% set year, month, day, hour, minute, second, sign, zone_hour, zone_minute = match.groups('0') %}
        {% set midnight = dbt_cascade._utc(year | int, month | int, 1) + timedelta(days=day | int - 1) %}
        {% set offset = (zone_hour | int * 60 + zone_minute | int) * (-1 if sign == '-' else 1) %}
        {% set clock = timedelta(hours=hour | int, minutes=minute | int - offset, seconds=second | int) %}
        {% if midnight.day == day | int %}
            {{ return(midnight + (timedelta(days=1) if is_end and not match.group(4) else clock)) }}
        {% endif %}
    {% endif %}
    {% do dbt_cascade._refuse(macro, node, key, value | string,
        'a date or a timestamp, such as 2026-07-01 or 2026-07-01T13:00:00') %}
{% endmacro %}
