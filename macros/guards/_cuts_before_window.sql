{# Whether one select of the outline `sql` has both an OVER and in_batch() in its WHERE or HAVING. #}
{% macro _cuts_before_window(sql, event_time) %}
    {% set re = modules.re %}
    {# A window that is partitioned by the event time never looks outside the batch. #}
    {% set column = '(?:\\w+\\s*\\.\\s*)?(?:__name__)?' ~ re.escape(event_time | lower) %}
    {% set within_batch = '\\s*\\(\\s*partition\\s+by\\s+(?:[\\w.\\s]+?(?<!by)\\s*,\\s*)*?' ~ column ~ '\\s*(?:[,)]|order\\b)' %}
    {% set over = '(?:(?<![\\w.])over(?=\\s*\\()|(?:(?<=\\))|(?<=nulls)|(?<=__jinja__))\\s*over\\b)(?!' ~ within_batch ~ ')' %}
    {% set clause = '(?<![\\w.])(?:select|where|having|qualify|order\\s+by)\\b' %}

    {# One frame for each open bracket. Brackets that hold no select belong to the one around them. #}
    {% set frames = [{'select': {}, 'filters': false}] %}
    {% for token in re.findall([over, clause, '__in_batch__', '[()]'] | join('|'), sql) %}
        {% set frame = frames[-1] %}
        {% if token == '(' %}
            {% do frames.append({'select': frame['select'], 'filters': frame['filters']}) %}
        {% elif token == ')' %}
            {% do frames.pop() if frames | length > 1 %}
        {% elif token == 'select' %}
            {% do frame.update(select={}, filters=false, is_own=true) %}
        {% elif token.endswith('over') or (token == '__in_batch__' and frame['filters']) %}
            {% do frame['select'].update({token | trim: true}) %}
            {% if frame['select'] | length == 2 %}
                {{ return(true) }}
            {% endif %}
        {% elif 'is_own' in frame %}
            {% do frame.update(filters=token in ('where', 'having')) %}
        {% endif %}
    {% endfor %}
    {{ return(false) }}
{% endmacro %}
