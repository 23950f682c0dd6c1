"""The Processing provider and the science behind it."""
