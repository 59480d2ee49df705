"""A stand-in for GitHub that the real `gh` talks to. The fixture `hub` sets it up."""
