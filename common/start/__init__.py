"""From flags to a running agent: launch.py opens one, and cli.py puts it in a terminal."""
