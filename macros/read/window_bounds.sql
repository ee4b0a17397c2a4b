{# The start of the window that this batch reads from `parent`, as a SQL literal. #}
{% macro window_start(parent) %}
    {% set window = dbt_cascade._named_window('window_start', parent, kwargs) %}
    {{ return(dbt_cascade._time_literal(window.start or dbt_cascade._utc(1, 1, 1))) }}
{% endmacro %}


{# The exclusive end of the window that this batch reads from `parent`, as a SQL literal. #}
{% macro window_end(parent) %}
    {% set window = dbt_cascade._named_window('window_end', parent, kwargs) %}
    {{ return(dbt_cascade._time_literal(window.end or dbt_cascade._utc(9999, 1, 1))) }}
{% endmacro %}
