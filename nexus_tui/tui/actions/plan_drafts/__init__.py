"""Having a plan drafted, editing the draft, and accepting it."""
