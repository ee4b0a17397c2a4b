{# "lookback 6 days, lookahead_to month". #}
{% macro _reach_in_words(reach) %}
    {% set settings = [] %}
    {% for key, side in (('lookback', reach.lookback), ('lookahead', reach.lookahead)) %}
        {% if side.amount %}
            {% do settings.append(key ~ ' ' ~ dbt_cascade._in_words(side)) %}
        {% endif %}
        {% if side.to %}
            {% do settings.append(key ~ '_to ' ~ side.to) %}
        {% endif %}
    {% endfor %}
    {% set offsets = [] %}
    {% for offset in reach.offsets %}
        {% do offsets.append(dbt_cascade._in_words(offset) if offset.amount else '0') %}
    {% endfor %}
    {% do settings.append('offsets [' ~ offsets | join(', ') ~ ']') if offsets %}
    {{ return(settings | join(', ') or 'no window') }}
{% endmacro %}


{# "2026-07-01 <= day < 2026-07-08", with the time where it is not midnight. #}
{% macro _range_in_words(node, start, end) %}
    {% if not start and not end %}
        {{ return('all rows') }}
    {% endif %}
    {% set after = start.strftime('%Y-%m-%d %H:%M') | replace(' 00:00', '') ~ ' <= ' if start else '' %}
    {% set before = ' < ' ~ end.strftime('%Y-%m-%d %H:%M') | replace(' 00:00', '') if end else '' %}
    {{ return(after ~ node.config.event_time ~ before) }}
{% endmacro %}
