"""The tuned numbers of the default search, each with its reason.

Scores are n·log(sum of squares) plus twice a description length in nats, so a difference of 2 is a factor
of e in likelihood. The numbers were set on the development sets that ``docs/symtree-method.md`` lists.
"""

# Arithmetic

#: A fit is exact when its error is below this share of the target's root mean square: a few thousand
#: roundings of a double.
EXACT = 1e-12
#: An exact fit that owes less than this share of the target to one of its terms is a series cut short.
NEGLIGIBLE_TERM = 1e-8
#: A column is a combination of others when less than this share of its squared length lies outside them.
DEPENDENT = 1e-12
#: The same in single precision, where it is a few hundred roundings.
DEPENDENT_IN_SINGLE = 1e-4

# Levenberg-Marquardt, on a Jacobian scaled to unit length

#: Nearly a Gauss-Newton step, since most fits start close.
FIRST_DAMPING = 1e-6
#: Large factors, because a rejected step costs as much as a good one.
DAMPING_RISE, DAMPING_FALL = 20, 30
#: A step damped this much moves nothing.
MAX_DAMPING = 1e3
#: A failed step is corrected for the bend of its path, if that moves it by less than this share of itself.
#: Beyond that, second derivatives no longer describe the path.
LONGEST_CORRECTION = 0.5
#: Enough for a sum of decays, the slowest of the fits that end well.
MAX_ITERATIONS = 40
#: A step that promises less score than this is not taken, in a full fit and in a hasty one.
TOLERANCE, HASTY_TOLERANCE = 1e-3, 0.3
#: After this many steps a hasty fit ends at the first that leaves more than this share of the squares.
HASTY_ITERATIONS, SLOW_PROGRESS = 3, 0.9

# Description lengths, in nats

#: Any formula, beyond a constant. With it pure noise gives a constant 99 times in 100.
FORMULA_LENGTH = 0.5
#: Each term of the outer sum, and its intercept. On few rows a sum of plain terms can mimic any short law.
TERM_LENGTH = 1.0
#: A function, by how rare it is in textbooks. "id" is a bare bracket.
FUNCTION_LENGTHS = {"id": 1.2, "exp": 2.0, "log": 2.3, "log1p": 3.0, "tanh": 3.2, "tan": 3.5, "asin": 3.5}
#: Any other: a choice among about a dozen.
FUNCTION_LENGTH = 2.5
#: A wave or tanh of a root or reciprocal of one column, or a power of a function such as log or tanh.
#: Laws hardly have them, and mimics often do.
ODD_FORM_LENGTH = 2.0
#: max(c − x, 0), just enough for max(x − c, 0) to be written where either would do.
FALLING_LENGTH = 0.05
#: Each factor of a term after its first, each addend of a bracket after its first, and a factor within a
#: factor. They rise in the order in which such forms grow rare in textbooks.
FURTHER_FACTOR_LENGTH, ADDEND_LENGTH, NESTING_LENGTH = 1.5, 2.0, 3.0
#: A fitted inner constant or exponent, beyond BIC's price, for the many values that a scan tries.
FREE_LENGTH = 2.6
#: A fitted exponent is shorter, because it needs no scan and has no unit.
FREE_EXPONENT_SAVING = 0.7
#: A root or fixed function beside another term in the same columns. Such series mimic any smooth curve.
SERIES_LENGTH = 2.0
#: A simple constant other than 1, beyond its digits.
SIMPLE_LENGTH = 1.0
#: A wave, exponential or tanh whose argument spans more than this acts as noise or as a spike. It is charged
#: this much for each further factor of e.
NATURAL_SPAN, SPAN_LENGTH = 10, 4.0

#: With units given, a constant that needs a dimension. It is a new quantity, where a pure number is not.
DIMENSION_LENGTH = 2.5

# Approximations: what is searched for when no law is found

#: A law leaves less than this share of the variance, in at most this many terms and nats. Few observational
#: tables come so close, and nine in ten textbook laws are so short.
LAW_UNEXPLAINED, LAW_TERMS, LAW_LENGTH = 0.02, 7, 45
#: On this many rows a law may leave this much. An observational table so long buys terms up to the limit.
NOISY_LAW_ROWS, NOISY_LAW_UNEXPLAINED = 1000, 0.1
#: A formula that leaves less than this share has fitted data with no noise to speak of.
PRECISE = 1e-5
#: Residuals have a pattern when those of neighbouring rows are correlated by this many standard errors.
PATTERN_Z = 4
#: A formula of another form that scores within this of a law is its rival: the odds are under ten to one.
RIVAL_MARGIN = 4.6
#: A rival is looked for among the formulas that once came within this of the best. So many are refitted.
CONTENDING, CONTENDERS_FITTED = 15, 8
#: Two forms differ if refitting one to the other's values leaves this many times the variance of one row.
#: A mere rewriting leaves none.
DISTINCT = 0.3
#: What a weight adds to the score, beyond the 2 of leaving rows out.
APPROXIMATE_WEIGHT = 1
#: A plain column is this much shorter than in a law, and at least this long. Many weak linear effects predict
#: better together than a few chosen ones do.
PLAIN_DISCOUNT, PLAIN_LENGTH = 2.5, 0.3
#: Below this many rows, what bends a term costs more in inverse proportion, up to this factor. On a few dozen
#: rows the best of thousands of bent terms is mostly luck.
FEW_ROWS, MAX_BEND_PRICE = 150, 3
#: Beyond this many rows, what bends a term is charged in proportion to the rows. Otherwise a long table buys
#: every twist that changes the third decimal of R².
READABLE_ROWS = 1000
#: A wave that does not repeat is charged as two more terms would be.
LONE_WAVE_LENGTH = 10.0
#: A wave repeats if the middle four fifths of the rows hold this many cycles, with this many values to each.
LEAST_CYCLES, VALUES_PER_CYCLE = 2, 4
#: Each unit of an exponent beyond 2. High powers fit the few most extreme rows.
STEEP_LENGTH = 1.0
#: A negative power, beyond the log of how near its column comes to zero. In a law it is nearly free.
RECIPROCAL_LENGTH = 0.6
#: Beyond this many terms, an approximation is chosen only if it adds this much to R².
EASY_TERMS, LEAST_R2_GAIN = 4, 0.002
#: On precise data R² says nothing, and further terms must instead halve the RMSE.
PRECISE_SLACK = 4
#: Weights are chosen from the errors only if less than this share of the variance is left. Beyond it, the
#: errors are mostly misfit, and weights would cost R².
ROUGH = 0.15

# What a formula that is not exact may not do

#: A term must still have this squared t statistic without the few rows that it serves most. Those are one in
#: ten, and at most this many.
LEAST_SUPPORT, SERVED_ROWS = 4, 3
#: No curved term may vary this many times more than the target, and be cancelled by another.
MAX_CANCELLATION = 100
#: The least exponent of a column with zeros. It would run down to nothing to mimic a jump at zero.
LEAST_EXPONENT = 0.05
#: On rows this many times further from the middle, an approximation stays within this many ranges of the
#: target's range, with one column moved and with all.
#: A cubic passes, and an exponential spike does not.
PROBE_STRETCH, PROBE_RANGES, PROBE_RANGES_TOGETHER = 1.3, 1.5, 5
#: On few rows, new ones fall further out. The stretch grows by this number over the number of rows.
PROBE_ROWS = 15
#: New rows fall about 1/n of the range outside it. A fitted pole keeps this multiple of that away, or this
#: share of the range if that is less.
POLE_MARGIN, MAX_POLE_MARGIN = 3, 0.1
#: A noisy formula may have a pole in range if it has at most this many terms, on at least this many rows,
#: leaves under this share of the variance, and its median error is under this share of the median deviation.
#: That is ten times closer than any other law need be.
POLE_TERMS, POLE_ROWS, POLE_UNEXPLAINED, POLE_ERROR = 3, 100, 0.002, 0.1
#: The pole check gives up, and refuses the term, after this many halvings or with this many doubtful pieces.
MAX_SPLITS, MAX_PIECES = 24, 1024
#: The most factors of a term, by the number of brackets around it. Nobody reads brackets four deep.
MAX_FACTORS_BY_DEPTH = (3, 2, 1, 0)

# Simplifying

#: A formula is simplified only while its score is within this of the best of its size or smaller: about what
#: fixing five constants can gain.
POLISH_MARGIN = 60
#: A number may be fixed at a value within this many standard errors, where the score then decides.
SNAP_REACH = 4
#: Outer weights are fixed without the score, so they must be nearer, and this many nats more precise.
WEIGHT_REACH, WEIGHT_SURCHARGE = 2.5, 3
#: Each try is a refit, and beyond the likeliest few they hardly ever succeed.
SNAPS_TRIED = 3
#: A function is tried as its tangent, and a bracket without its constant, if they differ by under this share.
NEARLY = 0.02

# Sizes, which bound time and memory

#: The search looks at no more rows than this. Its formulas are then fitted and scored on all.
SEARCH_ROWS = 4000
#: Side searches, whose results are judged on all rows anyway, use this many rows and columns.
SIDE_ROWS, SIDE_COLUMNS = 500, 10
#: Libraries of thousands of factors or shapes are screened on this many rows.
SCREEN_ROWS = 256
#: The most columns that are multiplied in pairs, that get functions, and whose pairs get functions.
PAIRED_COLUMNS, SHAPED_COLUMNS, FEW_COLUMNS = 50, 8, 4
#: Libraries of monomials: all the short ones in five columns, and a cubic in ten.
SHORT_MONOMIALS, POLYNOMIAL_TERMS = 500, 350
#: Of the short monomials, how many are rescaled, and how many are tried while no formula is close.
RESCALED_ARGUMENTS, FEW_ARGUMENTS = 250, 150
#: Restarts try all pairs of this many terms, overgrow a sum to this many, and fit this many exponents.
PAIRED_TERMS, OVERGROWTH, FITTED_EXPONENTS = 400, 50, 40

# Effort

#: With more than this share of the variance left, a short law is unlikely to be near.
CLOSE = 0.05
#: The costliest attempts at one are made only below this share, or on few columns.
VERY_CLOSE = 0.02
#: A change that promises less score than this is not tried. Noise gives as much one time in twenty.
LEAST_GAIN = 4
#: The beam ends when this many more terms have not improved the score.
BEAM_PATIENCE = 2
#: The sets of factors kept for each size of product.
PRODUCT_WIDTH = 10
#: How many of a step's formulas are fitted in full. The best after fitting is nearly always among these.
PRODUCTS_OFFERED, LINKS_OFFERED, GROUPS_OFFERED = 6, 2, 3
#: Of the 48 starts for a curve of one group, so many are fitted. The rest are on a wrong baseline or sign.
GROUPS_FITTED = 24
#: The monomials of a close series that are each tried as a true term. Its small ones are seldom true.
PEELED_TERMS = 2
#: The shortest formulas of each link are grown too, because the longer ones are often series.
SHORT_LEADS = 2
#: A logarithm or root of the target needs this share of the rows to have one sign. Noise may flip the rest.
LEAST_SHARE_OF_ONE_SIGN = 0.8
#: Growth fits on this many rows. Below it, Python and not the rows sets the time.
GROWTH_ROWS = 300
#: The formulas that growth expands when a law seems near, and when none does. The first takes about a second.
EXPANSIONS, FEW_EXPANSIONS = 30, 8
#: The formulas that it expands to touch up the result of a later step.
LAST_EXPANSIONS = 3
#: An edit that takes a term away is fitted though it starts this much worse a row: 20 times the squares.
WORST_FORECAST = 3
#: In the order of growth, this much penalty, about two terms, counts as one better and shorter rival.
PENALTY_PER_RIVAL = 30
#: Growth ends when all that is left is this many rivals behind the best formula.
GROWTH_PATIENCE = 3
#: A formula is an echo of one already edited if their errors are this well correlated. Its edits would be
#: much the same, so it waits behind this many more rivals.
ECHO, ECHO_DELAY = 0.98, 2
#: How many edits of each kind are fitted for one formula. Those with a scanned constant vary most.
EDITS_TRIED = {"free": 2, "insert": 3, "add": 3, "replace": 4, "regroup": 2, "pair": 2, "threshold": 1}
#: The same for the constant, whose edits are single curves. The right textbook curve is among the best ten.
FIRST_EDITS_TRIED = {"add": 10, "insert": 2, "threshold": 2, "pair": 3}
#: Of one family of curves only the best is fitted, but of these kinds the second often ends elsewhere.
EDITS_OF_A_FAMILY = {"free": 2, "insert": 2, "threshold": 2}
#: The best curves that are listed for one place in a formula, to fill those counts with different families.
CURVES_LISTED = 14

#: With more effort, a round has at least this many searches, to fill the cores. There are at most so many
#: rounds, so that a large effort uses more cores.
SEARCHES_IN_A_ROUND, MAX_ROUNDS = 4, 4
#: Those searches take formulas up to this many rivals out of turn, and try this many times the edits.
SHUFFLE, MORE_EDITS = 3, 2

# Other likelihoods

#: The degrees of freedom of the robust loss. With 3 it loses a tenth of the efficiency on normal errors, and
#: withstands up to a quarter of wild rows.
ROBUST_DF = 3
#: A row's working variance is at least this, or one surprise in a near-certain row would outweigh all others.
LEAST_VARIANCE = 1e-3
#: Iteration ends when the deviance changes by less than this share, far less than any choice turns on.
DEVIANCE_TOLERANCE = 1e-7
#: A step overshoots if it raises the deviance by more than Firth's correction can. It is halved at most so
#: many times, which undoes the longest step that the least variance allows.
OVERSHOOT, MAX_HALVINGS = 2, 10
#: Events are rare below this share of the rows. Above it, a plain sample loses under a quarter of what a
#: balanced one says.
RARE_EVENTS = 0.25
#: The rounds of the pilot, and the most full searches. A further one is run only if the weights have moved.
PILOT_ROUNDS, LIKELIHOOD_ROUNDS = 2, 2

# The user's formulas, and stability

#: The starting values drawn for a written formula, and how many of the best are fitted. This takes under a
#: second, and finds a sum of two decays.
GUESS_STARTS, GUESS_DESCENTS = 300, 8
#: Bootstrap samples, which give a share to about 0.03, and the rivals that a term meets in each.
RESAMPLES, RIVALS = 200, 12
#: They are drawn from at most this many rows, for memory. On a longer table the shares are then too low.
RESAMPLED_ROWS = 20_000
#: A term counts as stable if it keeps its place in this share of them.
STABLE = 0.8

# Errors that grow with the target

#: Relative errors are considered if the target's sizes span this factor. Below it the weights hardly differ.
LEAST_SPREAD = 3
#: The search starts on relative errors if a short sum already has a median error below this share, or if the
#: sizes span this factor, where equal weights would see only the largest rows.
SMALL_RELATIVE_ERROR, VAST_SPREAD = 0.15, 1e4
#: Between those, it also does if they span this factor and the median error is below this share.
WIDE_SPREAD, FAIR_RELATIVE_ERROR = 100, 0.4
#: Relative weights are given up for good if the best formula under them leaves this share of the variance.
HOPELESS = 0.5
#: The fall in n·log(variance) at which errors count as growing: this much for each row, and in all. The
#: misfit of an ordinary approximation gives less.
EVIDENCE_PER_ROW, EVIDENCE = 0.2, 12
#: Weights whose logarithms differ from the old ones by this standard deviation make it a new problem.
NEW_WEIGHTS = 1.0
