"""From scores to decisions: comparing, diagnosing, gating and ranking, with all the statistics."""
