from judder.cli import main

main()
