{# Print a table of `findings`, each {name, batch_size, batches}, and the command that plans them. #}
{% macro _print_findings(heading, findings) %}
    {% set width = ([heading] + findings | map(attribute='name') | list) | map('length') | max %}
    {% set arguments = [] %}
    {% do print(heading.ljust(width) ~ '  range') %}
    {% for finding in findings %}
        {% set ranges = dbt_cascade._typed_ranges(finding.batches, finding.batch_size) %}
        {% for range in ranges or ['all time: its table does not exist'] %}
            {% do print(finding.name.ljust(width) ~ '  ' ~ range) %}
        {% endfor %}
        {% set argument = finding.name ~ ('=' ~ ranges | join(',') if ranges else '') %}
        {% set is_plain = modules.re.match('[\\w.,:=-]+$', argument) %}
        {% do arguments.append('--changed ' ~ (argument if is_plain else "'" ~ argument | replace("'", "'\\''") ~ "'")) %}
    {% endfor %}
    {% do print('\nPlan the repair with:\n  dbt-cascade ' ~ arguments | join(' ')) %}
{% endmacro %}


{# Each run of adjacent batches, as --changed reads it: 2026-07-01, 2026-07-01..2026-07-03 or two timestamps. #}
{% macro _typed_ranges(batches, batch_size) %}
    {% set runs = [] %}
    {% for text in batches %}
        {% set start = modules.datetime.datetime.fromisoformat(text[:19] ~ '+00:00') %}
        {% set first = runs.pop()[0] if runs and runs[-1][1] == start else start %}
        {% do runs.append((first, dbt_cascade._floor(start, batch_size, 1))) %}
    {% endfor %}

    {% set ranges = [] %}
    {% for start, end in runs %}
        {% set days = [start.date(), (end - modules.datetime.timedelta(days=1)).date()] %}
        {% set bounds = [start.isoformat()[:19], end.isoformat()[:19]] if start.hour or end.hour else days %}
        {% do ranges.append(bounds | map('string') | unique | join('..')) %}
    {% endfor %}
    {{ return(ranges) }}
{% endmacro %}
