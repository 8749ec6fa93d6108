"""`python cli.py` is the `kg` command, for a checkout."""

from kg.commands.app import main

if __name__ == "__main__":
    main()
