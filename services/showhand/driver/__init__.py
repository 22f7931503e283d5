"""One arm: its driver, the servo loop and its limits."""
