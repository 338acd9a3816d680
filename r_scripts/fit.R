# One GAM. Terms arrive as matrices under made-up names, so no text of the user's reaches R.

families <- list(
  gaussian = function() gaussian(),
  binomial = function() binomial(),
  poisson = function() poisson(),
  gamma = function() Gamma(link = "log"),
  negative_binomial = function() nb(),
  tweedie = function() tw(),
  beta = function() betar()
)

# `terms` is a list of list(X) for parametric terms, followed by list(X, S, rank) for smooths.
fit_gam <- function(terms, y, weights, offset, family, use_bam, select, chunk_rows, use_chol) {
  data <- data.frame(y = y, w = weights, o = offset)
  labels <- if (any(offset != 0)) "offset(o)" else "1"
  for (i in seq_along(terms)) {
    name <- paste0("v", i)
    is_smooth <- !is.null(terms[[i]]$S)
    data[[name]] <- if (is_smooth) as.numeric(seq_along(y)) else terms[[i]]$X
    labels <- c(labels, if (is_smooth) sprintf("s(%s, bs = 'kept', xt = terms[[%d]])", name, i) else name)
  }
  formula <- reformulate(labels, "y")
  warnings <- character()
  withCallingHandlers(
    {
      fit <- if (use_bam) {
        bam(formula, families[[family]](), data, weights = w, method = "fREML", select = select,
            chunk.size = chunk_rows, use.chol = use_chol, na.action = na.pass)
      } else {
        gam(formula, families[[family]](), data, weights = w, method = "REML", select = select)
      }
      tests <- summary(fit)
    },
    warning = function(w) {
      warnings <<- union(warnings, conditionMessage(w))
      invokeRestart("muffleWarning")
    }
  )
  list(
    coefficients = fit$coefficients, covariance = fit$Vp, edf = fit$edf, scale = fit$sig2,
    deviance = fit$deviance, aic = fit$aic, r_squared = c(tests$r.sq, NaN)[1],
    shape = if (is.null(fit$family$getTheta)) NaN else fit$family$getTheta(TRUE),
    p_values = as.numeric(c(tests$pTerms.pv, tests$s.pv)),
    linear_predictor = as.numeric(fit$linear.predictors),
    residuals = as.numeric(residuals(fit)), warnings = warnings
  )
}

# k.check() for one smooth. It reads nothing of a model but these parts.
check_basis <- function(x, residuals, permutations) {
  smooth <- c(s(x), first.para = 1, last.para = 1)
  suppressWarnings(set.seed(1, sample.kind = "Rounding"))  # the older sampler is much the faster
  on.exit(RNGkind(sample.kind = "Rejection"))
  check <- k.check(list(smooth = list(smooth), model = data.frame(x = x, r = residuals), edf = 1,
                        residuals = residuals), n.rep = permutations)
  list(k_index = check[, "k-index"], p_value = check[, "p-value"])
}

versions <- function() {
  list(R = as.character(getRversion()), mgcv = as.character(getNamespaceVersion("mgcv")))
}
