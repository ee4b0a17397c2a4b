{# Advice on the config that a source needs before its new rows can be found, or none if it has it all. #}
{% macro _missing_source_config(node) %}
    {% set lacks = [] %}
    {% if not node.config.event_time %}
        {% do lacks.append('event_time') %}
    {% endif %}
    {% if not node.loaded_at_field %}
        {% do lacks.append('loaded_at_field' ~ (' (in place of loaded_at_query, which gives no load time for each row)' if node.loaded_at_query else '')) %}
    {% endif %}
    {{ return('add ' ~ lacks | join(' and ') ~ ' to its config in ' ~ node.original_file_path if lacks else none) }}
{% endmacro %}


{# The earliest load time that counts: the start of a date, or the microsecond after a timestamp. #}
{% macro _first_load_after(since) %}
    {% set second = dbt_cascade._instant('find_changes', none, 'since', since) %}
    {% if ':' not in since | string %}
        {{ return(second) }}
    {% endif %}
    {% set fraction = modules.re.findall('\\.(\\d{1,6})', since | string) | join %}
    {{ return(second + modules.datetime.timedelta(microseconds=fraction.ljust(6, '0') | int + 1)) }}
{% endmacro %}
