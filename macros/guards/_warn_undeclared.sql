{# Warn, once a run, that a window is given only by the expand_* argument `name`, and not in meta.zhao. #}
{% macro _warn_undeclared(macro, name, key, side) %}
    {% set memo = dbt_cascade._memo() %}
    {% if not side.amount or name in memo %}
        {{ return(none) }}
    {% endif %}

    {% set message = 'dbt_cascade.' ~ macro ~ ' in ' ~ model.name ~ ': the planner cannot see ' ~ name
        ~ ', so its plans will miss batches of this model. Declare it instead: meta: {zhao: {'
        ~ key ~ ': ' ~ side.amount ~ ', ' ~ key ~ '_unit: ' ~ side.unit ~ '}}' %}
    {# Where dbt turns the warning into an error, it does not print it. #}
    {% if flags.WARN_ERROR or invocation_args_dict.get('warn_error_options', {}).get('error') %}
        {% do log(message, info=true) %}
    {% endif %}
    {% do exceptions.warn(message) %}
    {% do memo.update({name: 'warned'}) %}
{% endmacro %}
