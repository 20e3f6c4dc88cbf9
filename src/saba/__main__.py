from saba.cli.main import main

main()
