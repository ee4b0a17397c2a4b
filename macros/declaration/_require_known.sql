{# Fail unless the override `name` is that of a model, seed, snapshot or source in the project. #}
{% macro _require_known(macro, node, key, name) %}
    {% set parents = dbt_cascade._parents(node) | sum(start=[]) %}
    {% if name in parents %}
        {{ return(none) }}
    {% endif %}

    {# A folder may set one override for all its models, so the name need not be a parent.
       One search of all the ids is faster than a loop. #}
    {% set ids = '\n'.join(graph.nodes) ~ '\n' ~ '\n'.join(graph.sources) ~ '\n' %}
    {% set pattern = '(?:model|seed|snapshot)\\.\\w+\\.NAME(?:\\.v.+)?\n|source\\.\\w+\\.(?:.+\\.)?NAME\n' %}
    {% if not modules.re.search('\n(?:' ~ pattern | replace('NAME', modules.re.escape(name)) ~ ')', '\n' ~ ids) %}
        {% do dbt_cascade._fail(macro, node, key ~ " names '" ~ name ~ "', which is not in the project."
            ~ (dbt_cascade._suggestion(name, parents) or ' Its parents are ' ~ parents | join(', ') ~ '.')) %}
    {% endif %}
{% endmacro %}
