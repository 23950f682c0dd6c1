"""One run of a tool: its log, progress, cancellation and compiled kernels, and outputs that appear only when whole."""
