"""Plain words, plots and a 3-D replay, for reports and the command line alike."""
