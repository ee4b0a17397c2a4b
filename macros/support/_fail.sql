{% macro _fail(macro, node, problem) %}
    {% set message = 'dbt_cascade.' ~ macro ~ ('' if node is none else ' in ' ~ node.name) ~ ': ' ~ problem %}
    {# When a batch fails to compile, dbt prints only the word ERROR. #}
    {% if dbt_cascade._batch() %}
        {% do log(message, info=true) %}
    {% endif %}
    {% do exceptions.raise_compiler_error(message) %}
{% endmacro %}


{% macro _refuse(macro, node, key, value, expected) %}
    {% set found = 'empty' if value is none else value | pprint %}
    {% do dbt_cascade._fail(macro, node, key ~ ' must be ' ~ expected ~ ', but is ' ~ found ~ '.') %}
{% endmacro %}


{# " Did you mean 'x'?", where one of `known` shares most of its letter pairs with `typed`. #}
{% macro _suggestion(typed, known) %}
    {% set pairs = modules.re.findall('(?=(..))', typed | lower) %}
    {% set best = namespace(name=none, score=0.5) %}
    {% for name in known %}
        {% set score = 2 * (pairs | select('in', name | lower) | list | length) / (pairs | length + name | length) %}
        {% if score > best.score %}
            {% set best.name = name %}
            {% set best.score = score %}
        {% endif %}
    {% endfor %}
    {{ return(" Did you mean '" ~ best.name ~ "'?" if best.name else '') }}
{% endmacro %}
