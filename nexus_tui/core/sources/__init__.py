"""Where tasks come from: one protocol, with Nexus and OpenSpec behind it."""
