"""A module for each format, which presents a file as `Source`s. Each is imported only when it is needed."""
