{# The outline `sql`, with __in_batch__ for each comparison that cuts a column off at one of `ends`
   of the batch. `day >= START - 6` cuts nothing off, nor does the end of a model that looks back. #}
{% macro _with_cuts_marked(sql, ends) %}
    {% set before = '(\\b(?:where|having|and)\\b[\\s(]*)' %}
    {% set keyword = '\\b(?:and|group|having|qualify|window|order|limit|union|except|intersect)\\b' %}
    {% set after = '(?=\\s*(?:' ~ keyword ~ '|\\)[\\s)]*[\\w,]|[\\s)]*(?:;|$)))' %}
    {% set cast = '(?:\\b(?:cast|(?:to_)?date|datetime|(?:to_)?timestamp\\w*)\\b[\\s(]*)?VALUE'
        ~ '(?:\\s+as\\s+\\w+)?(?:\\s*\\))?(?:\\s*::\\s*\\w+)?' %}
    {% set column = cast | replace('VALUE', '\\w+(?:\\s*\\.\\s*\\w+)?') %}

    {% set marked = namespace(sql=sql) %}
    {% for end in ends %}
        {% set bound = cast | replace('VALUE', '__trim__' ~ end ~ '__') %}
        {% set inward, outward = ('>=?|=|between', '<=?|=') if end == 'start' else ('<=?', '>=?') %}
        {% set comparison = column ~ '\\s*(?:' ~ inward ~ ')\\s*' ~ bound ~ '|' ~ bound ~ '\\s*(?:' ~ outward ~ ')\\s*' ~ column
            ~ ('|(?<=and\\s)\\s*' ~ bound if end == 'end' else '') %}
        {% set marked.sql = modules.re.sub(before ~ '(?:' ~ comparison ~ ')' ~ after, '\\1 __in_batch__ ', marked.sql) %}
    {% endfor %}
    {{ return(marked.sql) }}
{% endmacro %}
