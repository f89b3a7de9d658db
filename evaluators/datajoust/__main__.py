from datajoust.cli import main

main()
