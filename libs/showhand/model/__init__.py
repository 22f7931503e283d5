"""The values that every part of Showhand shares. Nothing here does I/O."""
