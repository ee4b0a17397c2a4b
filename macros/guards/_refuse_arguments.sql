{# Left to pass, wref('a', lookback=6) would look like a window and widen nothing. #}
{% macro _refuse_arguments(macro, names) %}
    {% if names and dbt_cascade._batch() %}
        {% do dbt_cascade._fail(macro, model,
            "there is no argument '" ~ names[0] ~ "'. Remove it: a window is declared in meta.zhao.") %}
    {% endif %}
{% endmacro %}
