from cardproof.cli.app import main

main()
