{# Whether one select in `sql` has both a trim in its WHERE or HAVING, and an OVER that may read other
   batches. An OVER that is partitioned by the event time cannot. `sql` comes from _outline(). #}
{% macro _trims_before_window(sql, event_time) %}
    {% set clause = '(?<![\\w.])(?:select|where|having|qualify|order\\s+by)\\b' %}
    {% set tokens = dbt_cascade._window_patterns(event_time) ~ '|(' ~ clause ~ '|__in_batch__|[()])' %}

    {# One frame for each open bracket. A bracket with no select in it is part of the clause around it. #}
    {% set selects = [{'trims': false, 'windows': [], 'harmless': []}] %}
    {% set frames = [{'select': selects[0], 'filters': false}] %}
    {% for over, used, defined, base, token in modules.re.findall(tokens, sql) %}
        {% set frame = frames[-1] %}
        {% if over %}
            {% do frame['select'].windows.append(used) %}
        {% elif defined %}
            {% do frame['select'].harmless.append(defined) if not base or base in frame['select'].harmless %}
        {% elif token == '(' %}
            {% do frames.append({'select': frame['select'], 'filters': frame['filters']}) %}
        {% elif token == ')' %}
            {% do frames.pop() if frames | length > 1 %}
        {% elif token == 'select' %}
            {% do selects.append({'trims': false, 'windows': [], 'harmless': []}) %}
            {% do frame.update(select=selects[-1], filters=false, has_select=true) %}
        {% elif token == '__in_batch__' %}
            {% do frame['select'].update(trims=true) if frame['filters'] %}
        {% elif 'has_select' in frame %}
            {% do frame.update(filters=token in ('where', 'having')) %}
        {% endif %}
    {% endfor %}

    {% for select in selects if select.trims and select.windows | reject('in', select.harmless) | list %}
        {{ return(true) }}
    {% endfor %}
    {{ return(false) }}
{% endmacro %}


{# Two patterns, with two groups each. The first finds an OVER that is not partitioned by the event
   time, and its first word, which may be the name of a window. The second finds a named window that
   is partitioned by the event time or is based on another window, and the name of that other window. #}
{% macro _window_patterns(event_time) %}
    {% set keyword = '(?<![\\w.])over(?=\\s*\\()|(?:(?<=\\))|(?<=\\bnulls)|(?<=__jinja__))\\s*over\\b' %}
    {% set other_columns = '(?:(?:(?!order\\s+by)[^()])*,\\s*)?' %}
    {% set column = '(?:\\w+\\s*\\.\\s*)?(?:__name__)?' ~ modules.re.escape(event_time | lower) %}
    {% set partition = '\\s*\\(\\s*partition\\s+by\\s+' ~ other_columns ~ column ~ '\\s*(?:[,)]|order\\b)' %}
    {{ return(
        '(' ~ keyword ~ ')(?!' ~ partition ~ ')(?=[\\s(]*(\\w*))'
        ~ '|\\b(\\w+)\\s+as(?=' ~ partition ~ '|\\s*\\(\\s*(\\w+))'
    ) }}
{% endmacro %}
