from somscape.cli import main

main()
