"""What the specs used to say, from git and the archive, and whether a change has fallen behind them."""
