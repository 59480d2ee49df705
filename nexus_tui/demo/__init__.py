"""A believable project in a temporary folder, with a stand-in agent at work in it."""
