"""A live terminal dashboard for supervising coding agents that use Nexus and OpenSpec."""

__version__ = "0.3.0"
