{# The entry point for the Python library. It logs, as JSON, what `macro` returns for each set of arguments.
   dbt_cascade/project/warehouse/macro_queries.py reads these lines. #}
{% macro _answer_each(macro, questions) %}
    {% do run_query('select 1 as is_connected') %}
    {% do log('dbt_cascade is connected') %}
    {% for question in questions %}
        {% do log('dbt_cascade answers ' ~ tojson(dbt_cascade[macro](**question))) %}
        {# Release the read locks, which would otherwise block other dbt runs until the last question. #}
        {% if target.type == 'postgres' %}
            {% do run_query('rollback') %}
        {% endif %}
    {% endfor %}
{% endmacro %}
