{# The window on a direct parent given by name. Outside a batch it is open at both ends. #}
{% macro _named_window(macro, name, arguments) %}
    {% set batch = dbt_cascade._batch() %}
    {% if not batch %}
        {{ return({'start': none, 'end': none}) }}
    {% endif %}

    {% set expand = dbt_cascade._take_expand(arguments) %}
    {% do dbt_cascade._refuse_arguments(macro, arguments | list) %}

    {# A misspelt name would otherwise miss its override and read the wrong range. #}
    {% set parents = dbt_cascade._parents(model) %}
    {% set matches = parents | selectattr(0, 'eq', name) | list
        or parents | selectattr(-1, 'eq', name) | list %}
    {% if matches | length != 1 %}
        {% do dbt_cascade._fail(macro, model,
            name | pprint ~ " must name exactly one of the model's parents: "
            ~ parents | map('first') | map('pprint') | join(', ') ~ ".") %}
    {% endif %}
    {{ return(dbt_cascade._window(macro, batch, matches[0], expand)) }}
{% endmacro %}
