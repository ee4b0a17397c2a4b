{# Those of `nodes` that a user means by `name`, or all of them if it is none. #}
{% macro _named(macro, nodes, name, kind) %}
    {% set found, labels = [], [] %}
    {% for node in nodes | sort(attribute='unique_id') %}
        {% set label = dbt_cascade._label(node) %}
        {% do labels.append(label) %}
        {% if name in (none, node.name, label, node.package_name ~ '.' ~ label) %}
            {% do found.append(node) %}
        {% endif %}
    {% endfor %}

    {% if not found %}
        {% do dbt_cascade._fail(macro, none, 'the project has no ' ~ kind
            ~ ('.' if name is none else " '" ~ name ~ "'." ~ dbt_cascade._suggestion(name | string, labels))) %}
    {% endif %}
    {{ return(found) }}
{% endmacro %}
