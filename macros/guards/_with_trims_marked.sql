{# `sql` from _outline(), with __in_batch__ in place of each comparison that trims a column at one of
   the batch's `ends`. `day >= START - 6` is not a trim. Nor is `day < END` in a model that only looks back. #}
{% macro _with_trims_marked(sql, ends) %}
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
