"""The rules for waiting times among independent trials."""
