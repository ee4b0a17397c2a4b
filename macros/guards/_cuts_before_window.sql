{# Whether one select of the outline `sql` has both an OVER and in_batch() in its WHERE or HAVING. #}
{% macro _cuts_before_window(sql, event_time) %}
    {% set clause = '(?<![\\w.])(?:select|where|having|qualify|order\\s+by)\\b' %}
    {% set tokens = [dbt_cascade._over_pattern(event_time), clause, '__in_batch__', '[()]'] | join('|') %}

    {# One frame for each open bracket. A bracket with no select in it is part of the clause around it. #}
    {% set frames = [{'seen': [], 'filters': false}] %}
    {% for token in modules.re.findall(tokens, sql) | map('trim') %}
        {% set frame = frames[-1] %}
        {% if token == '(' %}
            {% do frames.append({'seen': frame['seen'], 'filters': frame['filters']}) %}
        {% elif token == ')' %}
            {% do frames.pop() if frames | length > 1 %}
        {% elif token == 'select' %}
            {% do frame.update(seen=[], filters=false, has_select=true) %}
        {% elif token == 'over' or (token == '__in_batch__' and frame['filters']) %}
            {% do frame['seen'].append(token) %}
            {% if 'over' in frame['seen'] and '__in_batch__' in frame['seen'] %}
                {{ return(true) }}
            {% endif %}
        {% elif 'has_select' in frame %}
            {% do frame.update(filters=token in ('where', 'having')) %}
        {% endif %}
    {% endfor %}
    {{ return(false) }}
{% endmacro %}


{# An OVER that may look outside the batch. One that is partitioned by the event time cannot. #}
{% macro _over_pattern(event_time) %}
    {% set keyword = '(?<![\\w.])over(?=\\s*\\()|(?:(?<=\\))|(?<=\\bnulls)|(?<=__jinja__))\\s*over\\b' %}
    {% set other_columns = '(?:(?:(?!order\\s+by)[^()])*,\\s*)?' %}
    {% set column = '(?:\\w+\\s*\\.\\s*)?(?:__name__)?' ~ modules.re.escape(event_time | lower) %}
    {% set partition = '\\s*\\(\\s*partition\\s+by\\s+' ~ other_columns ~ column ~ '\\s*(?:[,)]|order\\b)' %}
    {{ return('(?:' ~ keyword ~ ')(?!' ~ partition ~ ')') }}
{% endmacro %}
