"""Settings, rules, trust and secrets: what the gate and later mechanisms both go by."""
