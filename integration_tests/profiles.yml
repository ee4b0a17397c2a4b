shop:
  target: dev
  outputs:
    dev:
      type: duckdb
      path: "{{ env_var('SHOP_DATABASE', 'shop.duckdb') }}"
      threads: 4
