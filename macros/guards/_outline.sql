{# A model's text in lower case, without comments or string literals, and with one word for each
   Jinja tag:
     __in_batch__                    prints in_batch()
     __trim__start__, __trim__end__  prints a bound of the batch, unchanged
     __trim__                        uses in_batch() or a bound in any other way
     __jinja__                       prints anything else #}
{% macro _outline(code) %}
    {% set re = modules.re %}
    {% set jinja_string = "'(?:[^'\\\\]|\\\\.)*'" ~ '|"(?:[^"\\\\]|\\\\.)*"' %}
    {# A tag ends where its braces balance, because config(meta={'a': {'b': 1}}) also holds two closing
       braces. A pattern cannot recurse, so this one is written out eight braces deep. #}
    {% set content = '(?:' ~ jinja_string ~ '|[^{}\'"]' %}
    {% set tag = '\\{(?=[{%])' ~ (content ~ '|\\{') * 7 ~ content ~ ')*\\}' * 8 %}
    {% set trim = '(\\bin_batch\\s*\\()|(\\bbatch(?:\\.|\\[.)event_time_(?:start|end)\\b)' %}

    {% set pieces, variables = [], {} %}
    {% for piece in re.split('(?s)(\\{#.*?#\\}|' ~ tag ~ ')', code) %}
        {% if loop.index is odd %}
            {% do pieces.append(piece) %}
        {% elif not piece.startswith('{#') %}
            {% set inside = piece[2:-2].strip('-+').strip() %}
            {% set uses = re.findall('(?s)' ~ jinja_string ~ '|' ~ trim, inside) | select('ne', ('', '')) | list %}
            {% if piece.startswith('{{') %}
                {% set word = dbt_cascade._trim_word(inside, variables) if uses or variables %}
                {% do pieces.append(' ' ~ (word or ('__trim__' if uses else '__jinja__')) ~ ' ') %}
            {% else %}
                {% do dbt_cascade._note_variables(inside, variables) if uses or variables %}
                {% do pieces.append(' __trim__ ' if uses else ' ') %}
            {% endif %}
        {% endif %}
    {% endfor %}
    {{ return(dbt_cascade._without_text(pieces | join | lower)) }}
{% endmacro %}


{# The word for an expression that is in_batch() or a bound. The bound may be formatted, but not shifted. #}
{% macro _trim_word(expression, variables) %}
    {% if modules.re.match('(?:\\w+\\.)?in_batch\\s*\\(', expression) %}
        {{ return('__in_batch__') }}
    {% endif %}
    {% set value = '(?:(?:model\\.)?batch(?:\\.|\\[.)event_time_(start|end)(?:.\\])?|(\\w+))' %}
    {% set formatted = '(?:\\.(?:strftime|isoformat|date)\\([^()]*\\))*(?:\\s*\\|\\s*string)?' %}
    {% set match = modules.re.match(value ~ formatted ~ '(?:\\s+if\\s|$)', expression) %}
    {{ return(match and ('__trim__' ~ match.group(1) ~ '__' if match.group(1) else variables.get(match.group(2)))) }}
{% endmacro %}


{# Record which variables of a `set` statement now hold in_batch() or a bound. #}
{% macro _note_variables(statement, variables) %}
    {% set match = modules.re.match('(?s)set\\s([\\w\\s,]+)=(.*)', statement) %}
    {% if match %}
        {% set names = match.group(1).split(',') | map('trim') | list %}
        {% for value in match.group(2).split(',', names | length - 1) | map('trim') %}
            {# A string literal is the fallback for runs outside a batch, so the variable keeps its word. #}
            {% if value[:1] not in '\'"' %}
                {% do variables.update({names[loop.index0]: dbt_cascade._trim_word(value, variables)}) %}
            {% endif %}
        {% endfor %}
    {% endif %}
{% endmacro %}
