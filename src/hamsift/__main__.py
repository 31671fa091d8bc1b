from hamsift.cli.main import main

main()
