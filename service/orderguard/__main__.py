from orderguard.cli import main

main()
