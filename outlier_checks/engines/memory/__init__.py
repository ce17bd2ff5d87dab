"""The NumPy engine, for everything that is in memory."""
