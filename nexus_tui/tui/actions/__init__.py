"""What each command does. A handler is marked with `@handles`, and takes the screen and its target."""
