"""Books' spellings rewritten as plain syntax trees, and likely typos refused."""
