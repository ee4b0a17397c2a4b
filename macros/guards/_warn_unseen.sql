{# Warn, once a run, that a window lives only in the expand_* argument `name`. #}
{% macro _warn_unseen(macro, name, key, side) %}
    {# The model's entry in the graph is the only thing that outlives a batch. #}
    {% set node = graph.nodes[model.unique_id] %}
    {% set mark = 'dbt_cascade_warned_' ~ name %}
    {% if not side.amount or node.get(mark) == invocation_id %}
        {{ return(none) }}
    {% endif %}

    {% set message = 'dbt_cascade.' ~ macro ~ ' in ' ~ model.name ~ ': the planner cannot see ' ~ name
        ~ ', so its plans will miss batches of this model. Declare it instead: meta: {zhao: {'
        ~ key ~ ': ' ~ side.amount ~ ', ' ~ key ~ '_unit: ' ~ side.unit ~ '}}' %}
    {% if flags.WARN_ERROR %}
        {% do log(message, info=true) %}
    {% endif %}
    {% do exceptions.warn(message) %}
    {% do node.update({mark: invocation_id}) %}
{% endmacro %}
