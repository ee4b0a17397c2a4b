{# The relation that holds the rows of a model, seed, snapshot or source, or none if it is not built. #}
{% macro _stored(node) %}
    {% if node.resource_type == 'source' %}
        {# A source may be a file, which no catalog lists. #}
        {{ return(source(node.source_name, node.name)) }}
    {% endif %}
    {% set relation = builtins.ref(node.package_name, node.name, version=node.get('version')) %}
    {% set found = load_relation(relation) %}
    {# An incremental model that is still a view counts as not built, because its first run replaces the view. #}
    {% set is_built = found and (found.is_table or node.config.materialized != 'incremental') %}
    {{ return(relation if is_built else none) }}
{% endmacro %}


{# `sql` as something to select from. The line break ends a comment on its last line. #}
{% macro _subquery(sql, alias) %}
    {{ return('(\n' ~ sql ~ '\n) as ' ~ alias) }}
{% endmacro %}


{# The event_time of `node` as SQL that is safe beside any operator. A source may quote all its columns. #}
{% macro _dated_by(node) %}
    {% set name = node.config.event_time %}
    {% set follows_source = node.resource_type == 'source' and node.columns.get(name, {}).get('quote') is none %}
    {% set is_quoted = follows_source and node.quoting.get('column') %}
    {{ return('(' ~ (adapter.quote(name) if is_quoted else dbt_cascade._event_time(node)) ~ ')') }}
{% endmacro %}


{# The `batch_start` values that the query `sql` gives, in order, as text. #}
{% macro _batch_starts(sql) %}
    {# Read the rows and not the columns, as an empty result has no columns on ClickHouse. #}
    {{ return(run_query(sql).rows | map('first') | map('string') | sort) }}
{% endmacro %}
