{# A model's text in lower case, without comments or string literals, and with one word for each
   Jinja tag: __in_batch__ where in_batch() is printed, __trim__ for any other use of it or of the
   batch's bounds, and __jinja__ for any other expression. #}
{% macro _outline(code) %}
    {% set re = modules.re %}
    {% set jinja_string = "'(?:[^'\\\\]|\\\\.)*'" ~ '|"(?:[^"\\\\]|\\\\.)*"' %}
    {# A tag ends where its braces balance, as config(meta={'a': {'b': 1}}) holds a false end.
       A pattern cannot recurse, so this one is spelt out eight braces deep. #}
    {% set content = '(?:' ~ jinja_string ~ '|[^{}\'"]' %}
    {% set tag = '\\{(?=[{%])' ~ (content ~ '|\\{') * 7 ~ content ~ ')*\\}' * 8 %}
    {% set trim = '(\\bin_batch\\s*\\()|(\\bbatch(?:\\.|\\[.)event_time_(?:start|end)\\b)' %}

    {% set pieces = [] %}
    {% for piece in re.split('(?s)(\\{#.*?#\\}|' ~ tag ~ ')', code) %}
        {% if loop.index is odd %}
            {% do pieces.append(piece) %}
        {% elif not piece.startswith('{#') %}
            {% set uses = re.findall('(?s)' ~ jinja_string ~ '|' ~ trim, piece) | select('ne', ('', '')) | list %}
            {% set is_printed = piece.startswith('{{') %}
            {% do pieces.append(
                ' __in_batch__ ' if is_printed and uses | selectattr(0) | list
                else ' __trim__ ' if uses
                else ' __jinja__ ' if is_printed
                else ' ') %}
        {% endif %}
    {% endfor %}
    {{ return(dbt_cascade._without_text(pieces | join | lower)) }}
{% endmacro %}
