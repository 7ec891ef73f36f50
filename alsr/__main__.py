from alsr.cli import main

main()
