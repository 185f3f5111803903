"""What each mechanism gains for a real model: the measured results, and recorded runs."""
