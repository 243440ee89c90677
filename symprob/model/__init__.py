"""What a problem is made of: random variables, quantities and events, evidence, samples and their likelihoods."""
