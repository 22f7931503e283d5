"""The `showhand` command. Modules import the SDK only when a command runs, to keep `--help` quick."""
