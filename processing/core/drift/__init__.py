"""Models the satellites' orbit drift, corrects for it, and decides how far a trend may run."""
