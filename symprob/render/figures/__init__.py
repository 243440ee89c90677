"""Figures: sampled into charts, laid out as drawings, and painted by TikZ, by matplotlib or in characters."""
