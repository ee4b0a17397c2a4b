# dbt warns about a documented argument that is not in the macro's signature, so the keyword
# arguments that several macros share are described in prose.
macros:
  - name: wref
    description: |
      `ref()`, with all its arguments, read over the window that the model declares in `meta.zhao`.
      Outside a batch, or with no window, it is exactly `ref()`. A model that widens a read must
      trim its output with `in_batch()`, or it fails before it writes.

      `alias='t'` gives the relation an alias that is valid on every adapter. `expand_back`,
      `expand_forward`, `expand_back_unit` and `expand_forward_unit` may repeat `meta.zhao`.

  - name: wsource
    description: >
      `source()`, read over the window that the model declares in `meta.zhao`. It takes `alias` and
      the `expand_*` arguments as `wref` does.
    arguments:
      - {name: source_name, type: string, description: The name of the source.}
      - {name: table_name, type: string, description: The name of its table.}

  - name: in_batch
    description: >
      A bracketed condition that is true for the rows of this batch, and for every row outside a
      batch. Put it in the last select, after any window function.
    arguments:
      - name: column
        type: optional[string]
        description: The column or SQL expression to test. By default, the model's `event_time`.

  - name: window_start
    description: >
      The start of the window that this batch reads from a parent, as a SQL literal for a hand-written
      filter. Outside a batch, or under `lookback: all`, it is the start of the year 1. It takes the
      `expand_*` arguments as `wref` does.
    arguments:
      - &parent
        name: parent
        type: string
        description: The name of a direct parent. A source is `source_name.table` or `table`.

  - name: window_end
    description: >
      The exclusive end of the window that this batch reads from a parent, as a SQL literal for a hand-written
      filter. Outside a batch, or under `lookahead: all`, it is the start of the year 9999. It takes
      the `expand_*` arguments as `wref` does.
    arguments:
      - *parent

  - name: describe
    description: >
      For `dbt run-operation`. Prints the declared windows, or what one batch of one model reads.
    arguments:
      - name: model
        type: optional[string]
        description: The model to describe. By default, every model that declares a window.
      - name: date
        type: optional[string]
        description: A date or timestamp. The ranges of the batch that holds it are shown.

  - name: test_no_missing_batches
    description: >
      A generic test that fails once for each batch of the model that holds no rows. It returns one
      row for each gap, with `gap_start`, the exclusive `gap_end` and `missing_batches`.
    arguments:
      - {name: model, type: relation, description: The model under test. dbt passes it.}
      - name: start
        type: optional[string]
        description: A date or timestamp in the first batch to test. By default, the model's `begin`.
      - name: end
        type: optional[string]
        description: >
          The last date to test, or an exclusive timestamp. By default the test stops at the newest
          batch that has rows.

  - name: utc_timestamp
    description: >
      A date or timestamp as a plain UTC timestamp, read as dbt's batch filter reads it. It is
      dispatched: for an adapter that we do not know it is a cast, which is right in a UTC session.
    arguments:
      - {name: expression, type: string, description: A column or SQL expression.}

  - name: replace_rows
    description: >
      The operation that a plan's steps run for `repair: replace`. It replaces some dates of an
      incremental model by the rows of its full SQL.
    arguments:
      - {name: unique_id, type: string, description: The model.}
      - {name: event_time, type: string, description: The column or expression that dates its rows.}
      - {name: windows, type: "list[list[any]]", description: "The [start, end] pairs. An end is exclusive, and null is open."}
