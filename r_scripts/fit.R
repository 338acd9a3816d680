# One GAM. Terms arrive as matrices under made-up names, so no text of the user's reaches R.

# `terms` is a list of list(X) for parametric terms, followed by list(X, S, rank, null_dim, sp) for penalised ones.
# `family` is R code from itgam's own classes. `options` are further arguments of `fitter`.
fit_gam <- function(terms, y, weights, offset, family, n_predictors, fitter, options) {
  terms <- lapply(terms, padded, family = eval(str2lang(family)))
  data <- data.frame(w = weights, o = offset)
  data$y <- y
  labels <- if (any(offset != 0)) "offset(o)" else "1"
  for (i in seq_along(terms)) {
    name <- paste0("v", i)
    is_penalised <- !is.null(terms[[i]]$S)
    data[[name]] <- if (is_penalised) as.numeric(seq_along(weights)) else terms[[i]]$X
    labels <- c(labels, if (is_penalised) sprintf("s(%s, bs = 'kept', xt = terms[[%d]])", name, i) else name)
  }
  formula <- reformulate(labels, "y")
  if (n_predictors > 1) formula <- c(formula, rep(list(reformulate(labels)), n_predictors - 1))
  call <- as.call(c(as.name(fitter), quote(formula), str2lang(family), quote(data), weights = quote(w),
                    na.action = quote(na.pass), options))
  warnings <- character()
  set.seed(1)  # scasm simulates its covariance
  withCallingHandlers(
    {
      fit <- eval(call)
      tests <- summary(fit)
    },
    warning = function(w) {
      warnings <<- union(warnings, conditionMessage(w))
      invokeRestart("muffleWarning")
    }
  )
  real <- rep(TRUE, length(fit$coefficients))
  for (smooth in fit$smooth) real[smooth$last.para + 1 - seq_len(sum(smooth$xt$n_pads))] <- FALSE
  # For cox.ph and multinom, Vc can put the error of a well-placed line at 100 times its size.
  wider <- if (is.null(fit$Vc) || inherits(fit$family, "general.family")) fit$Vp else fit$Vc
  list(
    coefficients = fit$coefficients[real], covariance = fit$Vp[real, real],
    wider_covariance = wider[real, real],
    edf = fit$edf[real], test_edf = as.numeric(fit$edf1[real]), scale = fit$sig2,
    r_squared = c(tests$r.sq, NaN)[1],
    shape = if (is.null(fit$family$getTheta)) numeric() else fit$family$getTheta(TRUE),
    parametric_p = as.numeric(tests$pTerms.pv), penalised_p = as.numeric(tests$s.pv),
    residuals = as.numeric(residuals(fit)), warnings = warnings,
    smoothing = as.numeric(if (is.null(fit$full.sp)) fit$sp else fit$full.sp),
    # bam says that it converged whenever it ends.
    converged = as.numeric(if (fitter == "bam") !isTRUE(fit$iter >= fit$control$maxit)
                           else !isFALSE(c(fit$converged, fit$outer.info$converged)[1]))
  )
}

# In cox.ph and multinom, mgcv 1.9 can stop with an error if a penalty has rank 1, as that of s(x, k = 3) has.
# So such a penalty also gets a column of zeros, which changes neither the fit nor its REML score.
# scasm fails on a term with one constraint, or with all its coefficients held at 0, and gets the same.
padded <- function(term, family) {
  is_constrained <- seq_along(term$rank) == 1 & term$n_nonnegative > 0
  for (i in which(is_constrained | inherits(family, "general.family") & term$rank == 1)) {
    term$X <- cbind(term$X, 0)
    term$S <- lapply(term$S, function(S) rbind(cbind(S, 0), 0))
    term$S[[i]][ncol(term$X), ncol(term$X)] <- max(term$S[[i]])
    term$rank[i] <- term$rank[i] + 1
    term$n_pads <- sum(term$n_pads, 1)
  }
  term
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
