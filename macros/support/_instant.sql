{# A date or an ISO timestamp that a user typed, in UTC. As an end, a date includes its whole day. #}
{% macro _instant(macro, node, key, value, is_end=false) %}
    {% set timedelta = modules.datetime.timedelta %}
    {% set date = '(\\d{4})-(0[1-9]|1[0-2])-(\\d\\d)' %}
    {% set time = '[T ]([01]\\d|2[0-3]):([0-5]\\d)(?::([0-5]\\d)(?:\\.\\d+)?)?(?:Z|([+-])(\\d\\d):(\\d\\d))?' %}
    {% set match = modules.re.match(date ~ '(?:' ~ time ~ ')?$', value | trim) %}

    {% if match %}
        {% set year, month, day, hour, minute, second, _, offset_hours, offset_minutes = match.groups('0') | map('int') | list %}
        {% set midnight = dbt_cascade._utc(year, month, 1) + timedelta(days=day - 1) %}
        {% set offset = timedelta(hours=offset_hours, minutes=offset_minutes) * (-1 if match.group(7) == '-' else 1) %}
        {% if midnight.day == day and match.group(4) %}
            {{ return(midnight + timedelta(hours=hour, minutes=minute, seconds=second) - offset) }}
        {% elif midnight.day == day %}
            {{ return(midnight + timedelta(days=1 if is_end else 0)) }}
        {% endif %}
    {% endif %}
    {% do dbt_cascade._refuse(macro, node, key, value | string,
        'a date or a timestamp, such as 2026-07-01 or 2026-07-01T13:00:00') %}
{% endmacro %}
