# One GAM from its cross-products, by the routines that bam(discrete = TRUE) and summary() use.

# The columns are such that each penalty is a row of `diagonals`. Penalties with the same `block` overlap, and
# any other is 1 wherever it is not 0. Column i belongs to term `term[i]`, and any intercept to term 0.
# `rho` has the log smoothing parameters to start from. `scale` is a start too, if `is_estimated`.
fit_reduced <- function(gram, moments, total, n, diagonals, block, term, rho, scale, is_estimated, has_shape,
                        most_steps, tolerance) {
  penalties <- lapply(unname(split(seq_along(block), block)), function(own) {
    at <- range(which(colSums(diagonals[own, , drop = FALSE]) > 0))
    S <- lapply(own, function(i) diag(diagonals[i, at[1]:at[2]], diff(at) + 1))
    list(first.para = at[1], last.para = at[2], S = S, repara = TRUE)
  })
  Sl <- mgcv:::Sl.setup(list(n.paraPen = 0, smooth = penalties, X = gram))
  overlapping <- Filter(function(b) length(b$S) > 1, Sl)
  rotated <- function(x, ...) mgcv:::Sl.initial.repara(overlapping, x, both.sides = TRUE, ...)
  is_free <- colSums(diagonals) == 0
  XX <- rotated(gram, cov = FALSE)
  Xy <- rotated(moments, cov = FALSE)
  for (i in 0:most_steps) {
    fit <- mgcv:::Sl.fitChol(Sl, XX, Xy, rho, total, rho0 = 0 * rho, log.phi = log(scale), nobs = n,
                             phi.fixed = !(is_estimated && length(rho)), Mp = sum(is_free), tol = tolerance / 10)
    if (!most_steps || all(abs(fit$grad) < tolerance)) break
    if (i == most_steps) stop("the smoothing parameters did not converge")
    rho <- rho + fit$step[seq_along(rho)]
    if (is_estimated) scale <- scale * exp(fit$step[length(rho) + 1])
  }
  if (fit$rank < length(term)) stop("the coefficients are not identifiable")
  b <- rotated(fit$beta, inverse = TRUE, cov = TRUE)
  V <- rotated(fit$PP, inverse = TRUE, cov = TRUE)
  slopes <- fit$db
  for (i in seq_len(ncol(slopes) * (length(overlapping) > 0))) slopes[, i] <- rotated(slopes[, i], inverse = TRUE)
  influence <- V %*% gram
  edf <- diag(influence)
  test_edf <- 2 * edf - rowSums(t(influence) * influence)
  is_f_test <- is_estimated || has_shape # as for bam, which allows for an estimated shape as for a scale
  spare <- if (is_f_test) n - sum(edf) else -1
  p_values <- vapply(seq_len(max(term)), function(j) {
    own <- which(term == j)
    V_own <- V[own, own, drop = FALSE]
    if (all(is_free[own])) {
      wald <- sum(b[own] * solve(V_own, b[own])) / scale
      return(pf(wald / length(own), length(own), if (is_f_test) spare else Inf, lower.tail = FALSE))
    }
    if (any(is_free[own])) {
      rank <- min(length(own), sum(test_edf[own]))
      root <- chol(gram[own, own] + diag(1e-12 * max(gram[own, own]), length(own)))  # it may be singular
      return(mgcv:::testStat(b[own], root, scale * V_own, rank, res.df = spare)$pval)
    }
    # reTest reads the other terms only through this term's precision, which here stands for them.
    alone <- list(first.para = 1, last.para = length(own), S = list())
    mgcv:::reTest(structure(class = "gam", list(
      smooth = list(alone), coefficients = c(b[own], 0), sig2 = scale, R = cbind(rbind(chol(solve(V_own)), 0), c(0 * own, 1)),
      Ve = scale * influence[own, , drop = FALSE] %*% V[, own], scale.estimated = is_f_test, df.residual = spare
    )), 1)$pval
  }, 0)
  list(coefficients = b, covariance = scale * V, edf = edf, test_edf = test_edf, scale = scale,
       p_values = p_values, slopes = slopes, hessian = as.numeric(fit$hess))
}
