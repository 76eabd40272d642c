"""The pose-ros command: arguments and progress only."""
