"""Arguments, dtypes, warnings and stored forms: what every other room builds on."""
