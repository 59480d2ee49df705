"""A live terminal dashboard for supervising coding agents that use Nexus and OpenSpec."""

__version__ = "0.2.0"
