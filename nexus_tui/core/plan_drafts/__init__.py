"""From an idea, a list or GitHub issues to a draft of tasks, and from the draft into the Nexus plan."""
