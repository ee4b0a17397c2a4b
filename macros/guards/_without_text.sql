{# `sql` without its comments and string literals, and with each quoted name as one plain word.
   A bound of the batch is kept, as SQL has to put it in quotes. #}
{% macro _without_text(sql) %}
    {% set comment = '--[^\\n]*|/\\*.*?\\*/' %}
    {# Engines differ on backslashes. Here a backslash escapes a quote only if the string clearly continues. #}
    {% set string = "'(?:[^'\\\\]|\\\\\\\\|\\\\'(?=[\\w'])|\\\\)*'|\\$\\$.*?\\$\\$" %}
    {% set name = '"[^"]*"|`[^`]*`' %}

    {% set pieces = [] %}
    {% for piece in modules.re.split('(?s)(' ~ [comment, string, name] | join('|') ~ ')', sql) %}
        {% if loop.index is odd %}
            {% do pieces.append(piece) %}
        {% elif '__trim__' in piece and piece[0] not in '-/' %}
            {% do pieces.append(' ' ~ modules.re.search('__trim__\\w*', piece).group(0) ~ ' ') %}
        {% elif piece[0] in '"`' %}
            {% do pieces.append(' __name__' ~ modules.re.sub('\\W', '_', piece[1:-1]) ~ ' ') %}
        {% else %}
            {% do pieces.append(' ') %}
        {% endif %}
    {% endfor %}
    {{ return(pieces | join) }}
{% endmacro %}
