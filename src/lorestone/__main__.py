from lorestone.cli import main

main()
