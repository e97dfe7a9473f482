from kcsearch.cli import main

main()
