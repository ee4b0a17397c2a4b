macros:
  - name: find_changes
    description: >
      A run-operation that prints the event times of the source rows loaded after `since`, and the
      `--changed` arguments that plan for them. It queries each source that sets `event_time` and
      `loaded_at_field`, and names the others.
    arguments:
      - name: since
        type: string
        description: A timestamp, in UTC unless it has an offset. A date includes that whole day.
      - name: source
        type: optional[string]
        description: One source, as `source_name.table` or `table`. By default, all of them.

  - name: find_gaps
    description: >
      A run-operation that prints the complete batches that have no rows although a parent has rows
      there, and the `--changed` arguments that plan for them. It skips `sparse` models.
    arguments:
      - name: model
        type: optional[string]
        description: One microbatch model. By default, all of them.
      - name: as_of
        type: optional[string]
        description: Take this date or timestamp as the present. A date counts as complete.
