"""Thresholds of what a solution shows in full, and of how finely a figure is drawn."""

# Numbers
LONG_INTEGER_DIGITS = 30  # A longer integer, or a fraction with one, is cut short everywhere but in JSON.
LONG_FRACTION_DIGITS = 7  # In the working, a fraction with more digits both above and below is shown as a decimal.
LONG_DENOMINATOR = 1000  # In a problem with decimals, a table with such a fraction gives decimals too.
LARGEST_NUMERATOR_OF_MEAN = 50  # Past this, an improper fraction that is found from data is worked as a decimal.
LONGEST_EVENT_REPEATED = 48  # An event of more characters is given a letter.
LONGEST_SUBSCRIPT = 12  # A quantity of more characters is given a letter before it stands under f or F.
DIGITS_KEPT = 6  # What is left of a number that is cut short, and the most places of a decimal in a step.

# Lists and tables
MOST_ITEMS_SHOWN = 30  # A longer sum, list or set shows only its first items and its last.
MOST_SEQUENCE_TERMS_SHOWN = 6  # The same for terms such as X[1], X[2], whose pattern is soon clear.
MOST_TABLE_ROWS = 200  # A longer mass function shows only its ends; a joint one may have four times as many cells.

# Steps that an earlier answer has shown
QUESTIONS_REMEMBERED = 12  # Steps from longer ago are shown again, which also bounds the work of comparing them.

# Figures
MOST_BARS = 2000  # A discrete law with more values is sampled like a curve, not listed.
MOST_NAMED_BARS = 12  # More bars get a numbered axis, not a label each.
CURVE_POINTS = 120  # More points, or stems, make a smoother figure and a slower, larger one.
STEEP_RISE = 0.08  # Neighbouring points that differ by more than this share of the height get one between them.
CURVE_REFINEMENTS = 5  # How often that is repeated, each time halving the width of a jump.
HEIGHT_BITS = (128, 2048)  # The precisions tried for a height; a point that is still unknown is left out.

# The part of a curve that is drawn
VISIBLE_HEIGHT = 0.003  # A tail below this share of the peak is cut off.
LOG_LIKELIHOOD_DEPTH = 12  # A log-likelihood is cut off this far below its maximum.
POLE_HEIGHT = 5  # A pole is cut off at this many times the density at the median.
FARTHEST_DECADE = 9  # On an infinite domain, a peak past this power of ten is found only if the formula names it.
WINDOW_SEARCH_POINTS = 48  # More points in each zoom find a narrower peak, and take longer.
MOST_WINDOW_ZOOMS = 14  # A peak that is still narrow after so many zooms is drawn narrow.

# Long values
LONGEST_EXACT_STATISTIC = 12  # A number with more operations is given only as a decimal.
MOST_CASE_LINES = 10  # A taller list of cases is broken up, so that it can cross a page.
LONGEST_STATED_EQUATION = 40  # A root of an equation with more operations is too long to state in an answer.
HIGHEST_RADICAL_JOINED = 50  # roots of primes with a higher common index are left apart
LONGEST_LAW_REUSED = 60  # operations in an earlier density or distribution function from which a question starts
MOST_LENGTHENING = 1.25  # Working from an earlier law is preferred unless it is this many times as long.
MOST_ANSWERS_COMBINED = 6  # the latest answers, among which two may have the next as their sum or difference
STEPS_BEFORE_ANSWER = 6  # the last steps, among which are those that find the cases of an answer
LONGEST_REASON_REPEATED = 40  # columns; a step with a longer reason refers to an earlier step that has it
