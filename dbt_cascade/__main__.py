from dbt_cascade.cli.main import main

main()
