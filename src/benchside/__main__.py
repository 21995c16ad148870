"""`python -m benchside`."""

from benchside.cli import main

if __name__ == "__main__":
    main()
