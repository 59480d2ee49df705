"""The review of a finished turn: the check, the judge, and what follows from them."""
