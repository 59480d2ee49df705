"""Takes landed work to the team: reviewing it as one, the pull request, and what comes back from that."""
