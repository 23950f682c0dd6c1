"""What several tools declare or do alike."""
