"""Variables that are known through facts about their moments."""
