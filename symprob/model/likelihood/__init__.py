"""The likelihood of observed data, and the sums and statistics that it is written in."""
