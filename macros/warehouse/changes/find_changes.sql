{# Print the event times of the source rows that were loaded after `since`, and how to plan for them. #}
{% macro find_changes(since=none, source=none) %}
    {% if since is none %}
        {% do dbt_cascade._fail('find_changes', none,
            "give the load time to search from: --args '{since: 2026-07-01T06:00:00}'") %}
    {% endif %}

    {% set asked, findings = [], [] %}
    {% for node in dbt_cascade._named('find_changes', graph.sources.values(), source, 'source') %}
        {% set name = 'source:' ~ dbt_cascade._label(node) %}
        {% set answer = dbt_cascade._changes_in(node.unique_id, since) %}
        {% do print(name ~ ' was not asked: ' ~ answer.problem) if answer.problem else asked.append(name) %}
        {% if answer.batches %}
            {% do findings.append(dict(answer, name=name)) %}
        {% endif %}
    {% endfor %}

    {% if not asked %}
        {% do dbt_cascade._fail('find_changes', none, 'no source sets both event_time and loaded_at_field. Add both to a source.') %}
    {% elif findings %}
        {% do dbt_cascade._print_findings('source', findings) %}
    {% else %}
        {% do print('No rows were loaded after ' ~ since ~ '.') %}
    {% endif %}
{% endmacro %}
