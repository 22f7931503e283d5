"""A module for each format that is written. Each is imported only when it is needed."""
