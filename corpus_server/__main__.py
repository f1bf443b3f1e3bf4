from corpus_server.cli import main

main()
