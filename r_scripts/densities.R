# The Tweedie log-likelihood, with its derivatives in the log scale rho and in tw()'s theta.
tweedie_density <- function(y, mu, rho, theta) {
  sums <- colSums(ldTweedie(y, mu, rho = rho, theta = rep(theta, length(y)), a = 1.01, b = 1.99))
  list(value = sums[1], gradient = sums[c(2, 4)], hessian = matrix(sums[c(3, 6, 6, 5)], 2))
}
