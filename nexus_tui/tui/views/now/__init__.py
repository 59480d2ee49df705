"""The Now tab."""
