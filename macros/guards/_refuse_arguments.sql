{# Fail on unknown arguments. wref('a', lookback=6) looks like a window, but would widen nothing. #}
{% macro _refuse_arguments(macro, names) %}
    {% if names and dbt_cascade._batch() %}
        {% do dbt_cascade._fail(macro, model,
            "there is no argument '" ~ names[0] ~ "'. Remove it, and declare the window in meta.zhao.") %}
    {% endif %}
{% endmacro %}
