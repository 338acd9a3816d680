# Thin plate regression splines of one variable, built once and then reused in every fit.

# mgcv's basis for s(x, bs = "tp", k = k), given the sorted distinct values of x less its mean.
# It is built on its knots alone, because evaluating it at every row is most of mgcv's cost.
thin_plate <- function(distinct, k) {
  # The same seeded sample of knots as mgcv draws for itself.
  if (length(distinct) > 2000) {
    set.seed(1)
    distinct <- distinct[sample(length(distinct), 2000)]
  }
  smooth <- smooth.construct(s(x, bs = "tp", k = k), list(x = distinct), NULL)
  list(knots = drop(smooth$Xu), shift = smooth$shift, weights = smooth$UZ, penalty = smooth$S[[1]])
}

# s(row, bs = "kept", xt = term) is a smooth whose centred model matrix and penalties are already known.
smooth.construct.kept.smooth.spec <- function(object, data, knots) {
  term <- object$xt
  object$X <- Predict.matrix.kept.smooth(object, data)
  object$S <- term$S
  object$C <- matrix(0, 0, ncol(term$X))
  object$bs.dim <- object$df <- ncol(term$X)
  object$rank <- term$rank
  object$null.space.dim <- term$null_dim
  if (any(term$sp > 0)) object$no.rescale <- TRUE # a given smoothing parameter is for the penalty as it is
  if (term$n_nonnegative) { # for scasm. The last constraint is on the pad, and never binds
    object$Ain <- diag(ncol(term$X))[c(seq_len(term$n_nonnegative), ncol(term$X)), ]
    object$bin <- c(numeric(term$n_nonnegative), -1)
  }
  class(object) <- "kept.smooth"
  object
}

Predict.matrix.kept.smooth <- function(object, data) {
  rows <- data[[object$term]]
  X <- object$xt$X
  if (length(rows) == nrow(X) && !is.unsorted(rows)) X else X[rows, , drop = FALSE]
}
