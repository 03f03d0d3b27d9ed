#pragma once

namespace tickproof {

// Arguments outside a distribution's domain give NaN.
double normal_quantile(double share);
double student_cdf(double t, double degrees_of_freedom);
double student_quantile(double share, double degrees_of_freedom);

// The chance of at least `successes` in `attempts`, each of which succeeds with `chance`.
double binomial_tail(double successes, double attempts, double chance);

}  // namespace tickproof
