{# `dbt-cascade apply` runs a model with this in place of `incremental`, for `repair: replace`.
   The table itself stays, and so do its grants, constraints and partitions. #}
{% materialization dbt_cascade_replace, default %}
    {% set table = this.incorporate(type='table') %}
    {{ run_hooks(pre_hooks, inside_transaction=false) }}
    {{ run_hooks(pre_hooks, inside_transaction=true) }}
    {% do dbt_cascade._replace(model, table, compiled_code, **config.get('dbt_cascade_replace')) %}
    {% call noop_statement('main', 'REPLACED') %}{{ compiled_code }}{% endcall %}
    {{ run_hooks(post_hooks, inside_transaction=true) }}
    {% do adapter.commit() %}
    {{ run_hooks(post_hooks, inside_transaction=false) }}
    {{ return({'relations': [table]}) }}
{% endmaterialization %}
