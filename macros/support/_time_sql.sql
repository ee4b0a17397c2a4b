{# `column >= start and column < end`, as this adapter writes it for ref(). Either end may be none. #}
{% macro _time_filter(column, start, end) %}
    {% set probe = api.Relation.create(identifier='probe') %}
    {% if probe.event_time_filter is defined %}
        {# Adapters keep the condition private, but will render the subquery around it. #}
        {% set filter = {'field_name': column, 'start': start, 'end': end} %}
        {% set subquery = probe.incorporate(event_time_filter=filter) | string %}
        {{ return(modules.re.search('(?is)\\swhere\\s(.*)\\)', subquery).group(1)) }}
    {% endif %}

    {% set conditions = [] %}
    {% for operator, instant in (('>=', start), ('<', end)) if instant %}
        {% do conditions.append(column ~ ' ' ~ operator ~ " '" ~ instant.isoformat() | replace('T', ' ') ~ "'") %}
    {% endfor %}
    {{ return(conditions | join(' and ')) }}
{% endmacro %}


{# `instant` as this adapter writes it in a filter. #}
{% macro _time_literal(instant) %}
    {# dbt-bigquery casts the column, and we cannot. These forms also work with DATE and DATETIME. #}
    {% if target.type == 'bigquery' %}
        {{ return("'" ~ instant.isoformat()[:19] | replace('T00:00:00', '') | replace('T', ' ') ~ "'") }}
    {% endif %}
    {{ return(dbt_cascade._time_filter('probe', instant, none).split('>=')[1].strip()) }}
{% endmacro %}
