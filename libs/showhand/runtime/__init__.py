"""Settings, serving and the embedded stack."""
